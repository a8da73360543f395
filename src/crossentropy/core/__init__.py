"""The ground floor: compilation, elementary functions, losses, and sums over blocks of rows."""
