"""The TextMate grammar and Vim's syntax, against the lexer's keywords and against one example."""
import json
import os
import re
from pathlib import Path

from support import EDITORS, ROOT, ToolTest

HERE = Path(__file__).resolve().parent
LEXER = (ROOT / "grammar/lexer.re").read_text()
KEYWORDS = set(re.findall(r'^ +"(@?[a-z]+)" +{ return TOKEN_', LEXER, re.M))
RESERVED = set(re.findall(r'"(\w+)"', re.split(r"\n\n|{ return TOKEN_RESERVED", LEXER.partition(
    "{ return TOKEN_RESERVED")[0])[-1]))
SOFT = set(re.findall(r'"(\w+)"', (ROOT / "grammar/parser.y").read_text().partition(
    "\nsoft_keyword:")[2].partition(";")[0]))
PROGRAMS = sorted([*ROOT.glob("samples/**/*.mi"), *ROOT.glob("stdlib/system/*.mi")])

# Below each line, a letter for each character that matters: Keyword, Reserved, Type, Function,
# Number, String, Escape, Comment, or `-` for none of those.
EXAMPLE = r"""
use system.math // if
KKK ------ ---- CCCCC
gpu fn add(out f32, b out [u8; 2], c host Vec3<int>)
KKK KK FFF --- TTT  - KKK  TT  N   - KKKK TTTT TTT
    shared tile Array<f32, 0x1F>
    KKKKKK ---- TTTTT TTT  NNNN
    let host = out if shared else gpu.type + x2 + type
    KKK ---- - --- KK ------ KKKK --- ----   --   RRRR
gpu frame i in 0..1_0: a[1..=2] = 1.5e-3 + .5 + 5. + 3.x
KKK KKKKK - KK N--NNN    N-- N    NNNNNN   NN   NN   N--
gpu
KKK
    print(f"if {n if true else 'a':8.2} \{ \" x", '{n} //') /* a /* b */ if
          SSSSS - KK KKKK KKKK SSS      EESEESSS  SSSSSSSS  CCCCCCCCCCCCCCC
    if */ return
    CCCCC KKKKKK
""".strip("\n").split("\n")


class Highlighter(ToolTest):
    """`letters` gives each file's lines, with one of the example's letters for each character."""

    def letters(self, *files: Path) -> list[list[str]]:
        raise NotImplementedError

    def listed_words(self) -> set[str]:
        raise NotImplementedError

    def check_keywords(self) -> None:
        self.assertTrue(len(KEYWORDS) > 30 and len(RESERVED) > 20 and len(SOFT) == 5)
        self.assertEqual(self.listed_words(), (KEYWORDS | RESERVED) - SOFT)
        words = sorted(KEYWORDS | RESERVED)
        (lines,) = self.letters(self.write("words.mi", "".join(f"({w})\n" for w in words)))
        for word, line in zip(words, lines):
            wanted = "-" if word in SOFT else "R" if word in RESERVED else "K"
            self.assertEqual(line[1:-1], wanted * len(word), word)

    def check_example(self) -> None:
        (lines,) = self.letters(self.write("example.mi", "\n".join(EXAMPLE[::2]) + "\n"))
        for code, wanted, found in zip(EXAMPLE[::2], EXAMPLE[1::2], lines):
            marked = "".join(" " if mark == " " else letter for mark, letter in zip(wanted, found))
            self.assertEqual(marked, wanted, f"\n{code}")

    def check_programs(self) -> None:
        """None has a reserved word, or ends inside a string or a comment."""
        files = [self.write(f"{k}.mi", f"{p.read_text()}let\n") for k, p in enumerate(PROGRAMS)]
        for program, lines in zip(PROGRAMS, self.letters(*files), strict=True):
            self.assertNotIn("R", "".join(lines), program)
            self.assertEqual(lines[-1], "KKK", program)


class TextMate(Highlighter):
    GRAMMAR = EDITORS / "vscode/miri.tmLanguage.json"
    SCOPES = {
        "keyword.control": "K", "keyword.operator.wordlike": "K", "storage": "K",
        "constant.language": "K", "invalid": "R", "support.type": "T", "entity.name.type": "T",
        "entity.name.function": "F", "constant.numeric": "N", "string": "S",
        "constant.character": "E", "comment": "C",
    }

    def letters(self, *files: Path) -> list[list[str]]:
        if not Path(os.environ.get("NODE_PATH", ""), "vscode-textmate").exists():
            self.skipTest("vscode-textmate is not installed: run `make setup-vscode`")

        def letter(scope: str) -> str:
            return next((mark for key, mark in self.SCOPES.items() if scope.startswith(key)), "-")

        printed = self.call("node", HERE / "tokenize.js", self.GRAMMAR, *files).splitlines()
        return [["".join(letter(scope) * len(text) for text, scope in line) for line in lines[:-1]]
                for lines in map(json.loads, printed)]

    def listed_words(self) -> set[str]:
        rules = json.loads(self.GRAMMAR.read_text())["repository"]["keyword"]["patterns"]
        return {word for rule in rules for word in re.findall(r"[:|](@?\w+)", rule["match"])}

    test_keywords = Highlighter.check_keywords
    test_example = Highlighter.check_example
    test_programs = Highlighter.check_programs

    def test_the_extension_starts_the_server_and_follows_its_settings(self) -> None:
        printed = self.call("node", HERE / "activate.js", EDITORS / "vscode")
        self.assertEqual(printed, "start gpuc lsp\nstop\nstart /opt/gpuc lsp -I lib\nstop\n")

    def test_enter_indents_after_a_header(self) -> None:
        rules = json.loads((EDITORS / "vscode/language-configuration.json").read_text())
        header = rules["onEnterRules"][0]["beforeText"]
        for line in ("public fn f(a int) int", "  gpu", "else:", "gpu forall i in 0..2 // c"):
            self.assertRegex(line, header)
        for line in ("fn f(): 1", "gpu let a = b", "format(a)", "  if a: return"):
            self.assertNotRegex(line, header)


class VimSyntax(Highlighter):
    GROUPS = {
        "K": "Conditional Repeat Statement Operator Keyword Boolean Include PreProc", "R": "Error",
        "T": "Type", "F": "Function", "N": "Number", "S": "String", "E": "SpecialChar",
        "C": "Comment Todo",
    }
    SCRIPT = """
        let s:links = {}
        function Link(id)
          if !has_key(s:links, a:id)
            let group = a:id ? execute('highlight ' . synIDattr(a:id, 'name')) : ''
            let s:links[a:id] = matchstr(group, 'links to \\zs\\w*')
          endif
          return s:links[a:id]
        endfunction
        let Line = {_, l -> map(range(1, col([l, '$']) - 1), {_, c -> Link(synID(l, c, 1))})}
        argdo call writefile([json_encode(map(range(1, line('$')), Line))], 'groups', 'a')
        qall
    """

    def letters(self, *files: Path) -> list[list[str]]:
        marks = {group: mark for mark, groups in self.GROUPS.items() for group in groups.split()}
        # :argdo keeps syntax from loading for a buffer, and this loads it all the same.
        script = self.SCRIPT.replace("argdo", "argdo runtime syntax/miri.vim |")
        self.call("vim", "-es", "-N", "-n", "-i", "NONE", "-u", "NONE",
                  "--cmd", f"set rtp^={EDITORS}/vim", "-S", self.write("dump.vim", script), *files)
        return [["".join(marks.get(group, "-") for group in line) for line in json.loads(lines)]
                for lines in (self.folder / "groups").read_text().splitlines()]

    def listed_words(self) -> set[str]:
        text = (EDITORS / "vim/syntax/miri.vim").read_text()
        lists = re.findall(r"^syntax keyword miri(?!Todo)\w+ (.*?)(?: nextgroup.*)?$", text, re.M)
        return {*" ".join(lists).split(), *re.findall(r"\\(@[a-z]+)", text)}

    test_keywords = Highlighter.check_keywords
    test_example = Highlighter.check_example
    test_programs = Highlighter.check_programs
