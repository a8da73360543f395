from crossentropy.cli.app import run


def test_the_unlabelled_rows_are_reported_once(capsys):
    assert run(["demo"]) == 0
    assert capsys.readouterr().err.count("Left out 11 rows") == 1
