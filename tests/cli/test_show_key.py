from pathlib import Path


def test_a_saved_key_is_printed_with_leads_for_single_states(mqsrun):
    Path("t.csv").write_text("hair,wing,name\n1/3,x,p\n2,x,q\n2,x,s\n?,y,r\n")
    mqsrun("panel", "t.csv", "--either=/", "--key", "key.json")
    assert mqsrun("show", "key.json", "--format", "key").stdout.splitlines()[:-2] == [
        "1",
        "  wing = x ........ go to 2",
        "  wing = y ........ r",
        "",
        "2 (1)",
        "  hair = 1 or 3 ... p",
        "  hair = 2 ........ q or s",
    ]


def test_any_tree_prints_as_a_key_in_which_leads_share_a_couplet(mqsrun):
    rows = ["p,u,A", "p,v,B", "q,u,C", "q,v,C", "r,u,A", "r,v,B", "s,u,D", "s,v,D"] * 2
    Path("t.csv").write_text("\n".join(["a,b,class", *rows, "s,u,C", "s,v,C"]))
    mqsrun("fit", "t.csv", "--method", "id3", "--out", "tree.json")
    assert mqsrun("show", "tree.json", "--format", "key").stdout.splitlines() == [
        "1",
        "  a = p or r ... go to 2",
        "  a = q ........ C",
        "  a = s ........ D (also found: C)",
        "",
        "2 (1)",
        "  b = u ........ A",
        "  b = v ........ B",
    ]
