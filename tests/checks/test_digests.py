def test_a_stale_md5_is_shown_beside_the_files_own(cli, tmp_path):
    (tmp_path / "model.bin").write_bytes(b"abc")
    (tmp_path / "MD5SUMS").write_text(f"{'0' * 32}  model.bin\n")
    findings = cli("check", tmp_path, "--format", "json").json["findings"]
    [changed] = [one for one in findings if one["code"] == "manifest.changed.file"]
    assert changed["found"] == "md5:900150983cd24fb0d6963f7d28e17f72"
