"""What a path in an account repository means. The checkout and the git remote are both read by these rules."""

import copy
import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from remits_cli import Code, ErrorCode
from remits_cli.fields import MAX_ID
from remits_components.codes import ComponentCode
from remits_components.declarations import ANY_LANGUAGE, FAMILIES, LANGUAGES, SIDECAR, ComponentFamily, Language
from remits_components.names import Family, family_key, name_key

FOLDER = "components"
"""The folder of a repository that holds its components."""
README = "README.md"
"""The file that is an account's own Prompt."""
LIBRARY = f"{FOLDER}/lib"
"""The folder of the code that components share."""
REQUIREMENTS, LOCK = f"{FOLDER}/requirements.txt", f"{FOLDER}/requirements.lock"
MAX_FILE_BYTES = 1 << 20

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_PLAIN = r"[^/\x00-\x1f\x7f\ud800-\udfff]"
_PATH = re.compile(
    rf"{FOLDER}/(?P<folder>{_PLAIN}+)/"
    rf"(?i:(?P<prefix>new|[0-9]{{1,10}})_(?P<title>{_PLAIN}+?)(?P<extension>\.meta\.ya?ml|\.\w+))"
)
_MODULE = re.compile(rf"{LIBRARY}/(?P<name>([^\W\d]\w*/)*[^\W\d]\w*\.(py|groovy))")
_LITTER = re.compile(
    r"(^|/)(\.|#|__pycache__(/|$)|(Thumbs\.db|desktop\.ini|4913)$)|(~|\.(sw[a-p]|pyc|tmp|bak|orig|rej)|___jb_\w+)$",
    re.I,
)


class Stem(NamedTuple):
    """What the files of one component have in common."""

    path: str
    family: Family
    id: int | None
    title: str

    @property
    @lru_cache(maxsize=1 << 14)  # noqa: B019 - a landing asks each of thousands several times.
    def key(self) -> str:
        """The component's identity. It survives a rename once the component has an id."""
        if self.path == README:
            return "prompt:readme"
        if not self.family.has_ids:
            return f"{self.family}:{self.title}"
        return f"{self.family}:{self.id or 'new:' + name_key(self.title)}"

    @property
    def needs_id(self) -> bool:
        return self.id is None and self.path != README and self.family.has_ids

    @property
    def name(self) -> str:
        """The name where no sidecar gives one: `InvoiceTests` is "Invoice Tests"."""
        if not self.family.has_ids:
            return self.title
        text = re.sub(r"[-_\s]+", " ", self.title)
        starts = (
            here.isupper() and (before.islower() or (before.isalnum() and after.islower()))
            for before, here, after in zip(f" {text}", text, f"{text[1:]} ", strict=False)
        )
        return "".join(f" {letter}" if start else letter for letter, start in zip(text, starts, strict=True)).strip()

    def numbered(self, number: int) -> "Stem":
        folder, _, file = self.path.rpartition("/")
        return self._replace(path=f"{folder}/{number}_{file.partition('_')[2]}", id=number)


class FileRole(NamedTuple):
    stem: Stem
    field: str


PACKAGES = Stem(f"{FOLDER}/requirements", Family.PACKAGES, None, "requirements")


class Layout:
    """Which files are components, given the families and languages that plugins declare.

    Of two families with one name or folder, a built-in one stays. If neither is built in, both are left out.
    """

    def __init__(
        self, families: Sequence[ComponentFamily] = FAMILIES, languages: Sequence[Language] = LANGUAGES
    ) -> None:
        self.problems: list[str] = []
        self.languages = sorted(languages, key=lambda each: each not in LANGUAGES)
        self.families = {Family(each.name): each for each in families if self._holds_its_name(each, families)}
        self.fields = {family: self._fields_of(each) for family, each in self.families.items()}
        """For each family, the field that a file of each extension holds. A component must have the first."""
        self._by_name = {key: family for family, each in self.families.items() for key in _spellings(each)}
        self._family_in = lru_cache(maxsize=64)(lambda folder: self._by_name.get(family_key(folder)))
        self.place_of = lru_cache(maxsize=1 << 15)(self._place_of)
        """The component and field that a path holds, if any."""

    def family(self, text: str, code: ErrorCode = Code.USAGE) -> Family:
        """The family that somebody named, however they spelt it. Raises `code` if there is none."""
        if found := self._family_in(text):
            return found
        raise code(" ".join([f"{text!r} is not one of {', '.join(self.families)}.", *self.problems]))

    def with_ids(self, ids: Mapping[str, int]) -> "Layout":
        """One in which the `new_` files of these keys have an id, although git has not renamed them yet."""
        if not ids:
            return self

        def place_of(path: str) -> FileRole | None:
            place = self.place_of(path)
            return place and place._replace(stem=place.stem._replace(id=ids.get(place.stem.key, place.stem.id)))

        other = copy.copy(self)
        other.place_of = lru_cache(maxsize=None)(place_of)
        return other

    def by_stem(self, paths: Iterable[str]) -> dict[Stem, list[str]]:
        """The files of each component. Other files are left out."""
        grouped = defaultdict(list)
        for path in sorted(paths):
            if place := self.place_of(path):
                grouped[place.stem].append(path)
        return dict(grouped)

    def is_stray(self, path: str) -> bool:
        """Whether a file under `components/` is neither a component's nor an editor's or the system's litter."""
        return (
            path.startswith(f"{FOLDER}/")
            and self.place_of(path) is None
            and not _LITTER.search(path)
            and not path.endswith(f"/{README}")
        )

    def is_undeclared(self, path: str) -> bool:
        """Whether a stray is named like a component, and so may be of a family or language that is not installed."""
        return self.is_stray(path) and slot_of(path) is not None

    def _place_of(self, path: str) -> FileRole | None:
        if path == README:
            return FileRole(stem_of(path, Family.PROMPT), "prompt")
        if path in (REQUIREMENTS, LOCK):
            return FileRole(PACKAGES, "lock" if path == LOCK else "requirements")
        if _MODULE.fullmatch(path):
            return FileRole(stem_of(path, Family.MODULE), "source")
        match = _PATH.fullmatch(path)
        if match is None or (family := self._family_in(match["folder"])) is None or not family.has_ids:
            return None
        extension, stem = match["extension"].lower(), _stem(match, family)
        field = SIDECAR if extension.startswith(".meta.") else self.fields[family].get(extension)
        if field is None or not any(map(str.isalnum, stem.title)) or not (stem.id is None or 0 < stem.id <= MAX_ID):
            return None
        return FileRole(stem, field)

    def _holds_its_name(self, family: ComponentFamily, families: Iterable[ComponentFamily]) -> bool:
        rivals = [each for each in families if each != family and _spellings(each) & _spellings(family)]
        if rivals and family not in FAMILIES:
            self.problems.append(f"A plugin's family {family.name} is left out: another has that name or folder.")
        return family in FAMILIES or not rivals

    def _fields_of(self, family: ComponentFamily) -> dict[str, str]:
        """The family's own extensions win over a language's, so an Embeddable's `.js` is always the page's script."""
        code = [each.extension for each in self.languages if each.extension not in family.files]
        return {
            extension: field
            for declared, field in family.files.items()
            for extension in (code if declared == ANY_LANGUAGE else [declared])
        }


def _spellings(family: ComponentFamily) -> set[str]:
    return {family_key(family.name), family_key(family.folder)}


def stem_of(path: str, family: Family) -> Stem:
    """Of a file that is known to be a component's, even if its plugin is gone."""
    if family is Family.PACKAGES:
        return PACKAGES
    if family is Family.MODULE:
        return Stem(path, family, None, unicodedata.normalize("NFC", path.removeprefix(f"{LIBRARY}/")))
    match = _PATH.fullmatch(path)
    return _stem(match, family) if match else Stem(README, family, None, "README")


def slot_of(path: str) -> tuple[str, int | str] | None:
    """The folder and id that a file claims, whichever plugins are installed. One without an id claims its title."""
    if (match := _PATH.fullmatch(path)) and not path.startswith(f"{LIBRARY}/"):
        return family_key(match["folder"]), _id(match) or name_key(match["title"])
    return None


def _stem(match: re.Match[str], family: Family) -> Stem:
    path = match.string[: match.start("extension")]
    return Stem(path, family, _id(match), unicodedata.normalize("NFC", match["title"]))


def _id(match: re.Match[str]) -> int | None:
    return int(match["prefix"]) if match["prefix"].isdecimal() else None


def refuse_duplicates(claims: Iterable[tuple[str, str]], describe: Callable[[str], str] = str) -> None:
    """Each claim is an identity and the path that makes it."""
    first: dict[str, str] = {}
    for identity, path in claims:
        if first.setdefault(identity, path) != path:
            raise ComponentCode.DUPLICATE_COMPONENT(
                f"{first[identity]} and {path} both claim {describe(identity)}.", fix="Rename or delete one of them."
            )


def normalize(content: bytes) -> str:
    """The text of a file, the same whichever system saved it. Raises `ValueError` if it cannot be a component's."""
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
    if content.startswith(_LFS_POINTER):
        raise ValueError("it is a Git LFS pointer, not the content; keep components out of LFS")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def signature(stem: Stem, digests: Mapping[str, str]) -> str:
    """Names a component's content. It stays the same when a `new_` file is given its id."""
    files = sorted(f"{path.removeprefix(stem.path).lower()}={each}" for path, each in digests.items())
    return digest("\n".join([stem.title, *files]))[:16]
