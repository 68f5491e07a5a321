"""Each line of a note outside git is as old as the first version that had it."""

from stilltrue.notes import line_times


def test_a_line_keeps_the_date_of_the_first_version_that_had_it():
    earlier = [(b"one\r\ntwo\r\n", 20), (b"one\n", 10), (b"four\n", 99)]

    assert line_times(b"zero\n one\ntwo\nfour", 30, earlier) == [30, 10, 20, 30]


def test_nothing_is_said_where_the_files_date_is_that_of_every_line():
    assert line_times(b"one", 30, [(b"one", 30), (b"other", 10)]) == []
