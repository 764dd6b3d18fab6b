import pickle

import pytest

from detectpanel_py.messages import (
    Argument,
    FunctionName,
    InterfaceText,
    Message,
    join_messages,
    refer_to_field,
    render_message,
    use_spelling,
)

SPELLINGS = [
    (Argument("groups"), "`groups`"),
    (Argument("values", ...), "values="),
    (Argument("groups", False), "groups=False"),
    (Argument("preset", "log"), 'preset="log"'),
    (Argument("positive", "it's ()"), 'positive="it\'s ()"'),
    (Argument("positive", "()"), "positive='()'"),
    (FunctionName("recalibrate"), "recalibrate()"),
    (refer_to_field("nested.confounding", "confounding.csv"), "`nested.confounding`"),
    (InterfaceText(python=Message("no ", Argument("layer")), r="b", cli="c"), "no `layer`"),
]
REFERENCES = [reference for reference, _ in SPELLINGS]


@pytest.mark.parametrize(("reference", "expected"), SPELLINGS)
def test_message_is_a_string_in_pythons_spelling(reference, expected):
    assert Message("Use ", reference, ".") == f"Use {expected}."


@pytest.mark.parametrize("reference", REFERENCES)
def test_from_list_restores_the_references(reference):
    assert Message.from_list(Message("Use ", reference).to_list()).parts == ("Use ", reference)


def test_pickle_keeps_the_references():
    message = Message(*REFERENCES)
    assert pickle.loads(pickle.dumps(message)).parts == message.parts


def test_addition_keeps_the_references():
    message = "Use " + Message(Argument("groups")) + "."
    assert message.parts == ("Use ", Argument("groups"), ".")


def test_join_messages_keeps_the_references():
    message = join_messages(" or ", [Argument("markers"), Message(Argument("clinical"))])
    assert message.render(lambda reference: reference.name.upper()) == "MARKERS or CLINICAL"


def test_rename_argument_leaves_text_alone():
    message = Message("The sheet is named by ", Argument("sheet"))
    assert message.rename_argument("sheet", "metadata_sheet") == "The sheet is named by `metadata_sheet`"


def test_render_message_uses_the_active_spelling_only_within_the_block():
    message = Message("Use ", Argument("groups"), ".")
    with use_spelling(lambda reference: reference.name.upper()):
        assert render_message(message) == "Use GROUPS."
        assert render_message("Use `groups`.") == "Use `groups`."
        assert render_message(0.5) == 0.5
    assert render_message(message) == "Use `groups`."
