"""The encodings of text files."""

import pytest

from detectpanel_py import InputError, PanelWarning, read_metadata

CP1252_WORDS = [
    "Müller",
    "José",
    "Fälle",
    "décédé",
    "Größe",
    "não",
    "µg/ml",
    "37 °C",
    "kg/m²",
    "Crohn’s",
    "±2",
]
NON_CP1252_WORDS = ["Dvořák", "контроль", "ασθενής", "sağlıklı", "対照", "肿瘤"]


def format_sheet(notes):
    return "sample,note\r\n" + "".join(f"S{number},{note}\r\n" for number, note in enumerate(notes))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", CP1252_WORDS)
def test_read_metadata_decodes_rare_and_frequent_accents(write_file, word, encoding):
    for notes in ([word, "plain"], [word] * 200):
        path = write_file(format_sheet(notes).encode(encoding))
        assert read_metadata(path)["note"].tolist() == notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_read_metadata_decodes_accent_at_end_of_large_file(write_file, encoding):
    notes = ["plain" * 40] * 3000 + ["Zoë"]
    path = write_file(format_sheet(notes).encode(encoding))
    assert read_metadata(path)["note"].tolist() == notes


@pytest.mark.parametrize(
    ("byte_order_mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_read_metadata_decodes_any_script_in_unicode(write_file, byte_order_mark, encoding):
    text = byte_order_mark + format_sheet(NON_CP1252_WORDS)
    assert read_metadata(write_file(text.encode(encoding)))["note"].tolist() == NON_CP1252_WORDS


@pytest.mark.parametrize(
    "content",
    [
        format_sheet(["Šťastný"]).encode("cp1250"),
        format_sheet(["対照"]).encode("cp932"),
        format_sheet(CP1252_WORDS).encode("utf-16")[:-1],
    ],
)
def test_read_metadata_rejects_unsupported_encoding(write_file, content):
    with pytest.raises(InputError, match=r"not plain text.*Save it as UTF-8"):
        read_metadata(write_file(content))


@pytest.mark.parametrize("content", [b"", "".encode("utf-8-sig"), "\r\n".encode("utf-16")])
def test_read_metadata_rejects_empty_file(write_file, content):
    with pytest.raises(InputError, match="The file is empty"):
        read_metadata(write_file(content))


def test_read_metadata_warns_of_legacy_encoding(write_file):
    path = write_file(format_sheet(["plain", "контроль"]).encode("cp1251"))
    with pytest.warns(PanelWarning, match="read as Windows-1252. One word reads 'êîíòðîëü'"):
        read_metadata(path)
