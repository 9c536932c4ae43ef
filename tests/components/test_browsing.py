from support.sources import names

CALLER = "components/actions/new_Caller.py"


def test_show_names_what_a_component_uses_and_what_uses_it_as_the_source_stands(account):
    def shown(name):
        account.ok("components", "stage")
        result = account.ok("components", "show", name)
        return names(result["uses"]), names(result["usedBy"])

    account.write("components/actions/new_Post.py", "def run(ctx): ...\n")
    account.write("components/lib/money.py", "RATE = 2\n")
    account.write(CALLER, 'def run(ctx):\n    ctx.action("post")\n')
    assert (shown("Caller"), shown("Post")) == ((["Post"], []), ([], ["Caller"]))

    account.write(CALLER, "from components.lib import money\n\n\ndef run(ctx):\n    return money.RATE\n")
    assert (shown("Post"), shown("components/lib/money.py")) == (([], []), ([], ["Caller"]))
    assert account.ok("components", "show", "Caller")["files"] == {CALLER: (account.cwd / CALLER).read_text()}
