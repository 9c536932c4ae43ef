def test_a_note_is_kept_in_its_data_lane_until_it_is_removed(account):
    [(number, text)] = account.ok("notes", "add", "Hello")["notes"].items()
    assert (text, account.ok("notes", "list", "--data-mode", "prod")["total"]) == ("Hello", 0)
    assert "Hello" in account("tool", "--name", "notes_list").stdout
    assert account("notes", "remove", number, "--data-mode", "prod").outcome == (2, "NOTE_NOT_FOUND")
    assert account.ok("notes", "remove", number)["total"] == 0
