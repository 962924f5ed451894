def test_an_error_in_a_seed_table_fails_the_pairing_of_its_claim(cli, tmp_path):
    rows = [f"old,{seed},test,{0.84 + seed * 7 % 5 / 1000}" for seed in range(5)]
    rows += [f"new,{seed},train,{0.95 + seed * 3 % 5 / 1000}" for seed in range(5)]
    (tmp_path / "runs.csv").write_text("\n".join(["model,seed,split,accuracy", *rows]))
    [claim] = cli("seeds", tmp_path / "runs.csv", "--claim", "new beats old", "--format", "json").json[
        "claims"
    ]
    assert claim["verdict"] == "unverified"
    assert [one["name"] for one in claim["conditions"] if one["evidence"] == "failed"] == ["pairing"]
