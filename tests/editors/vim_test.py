"""Editing in Vim and in Neovim, with grammar/editors/vim on the runtime path."""
from support import EDITORS, ToolTest


class Vim(ToolTest):
    COMMAND = ("vim", "-es", "-N")
    SETTINGS = "let g:gpuc_lsp = 0"

    def edit(self, text: str, *commands: str) -> str:
        """Gives the buffer after the commands."""
        path = self.write("a b.mi", text)
        settings = f"set rtp^={EDITORS}/vim\nfiletype plugin indent on\nsyntax on\n{self.SETTINGS}"
        script = self.write("script.vim", "\n".join([*commands, "write", "qall"]))
        self.call(*self.COMMAND, "-n", "-i", "NONE", "-u", self.write("vimrc", settings),
                  "-S", script, path)
        return path.read_text()

    def test_typing_indents(self) -> None:
        keys = r"ifn f(a int,\rb int)\rif a: g([\r1,\r])\rgpu // (\rh(')')\rk()"
        self.assertEqual(self.edit("", f'execute "normal {keys}"'), """\
fn f(a int,
     b int)
    if a: g([
        1,
    ])
    gpu // (
        h(')')
        k()
""")

    def test_indenting_again_moves_no_statement(self) -> None:
        text = "if a\n    b()\nc()\n"
        self.assertEqual(self.edit(text, "normal gg=G"), text)

    def test_format(self) -> None:
        self.assertEqual(self.edit("if a:\n\n\n  b( 1 )\n\n", "GpucFormat"), "if a\n    b(1)\n")
        self.assertEqual(self.edit("b( 1 \n", "silent! GpucFormat"), "b( 1 \n")

    def test_make_lists_the_mistakes(self) -> None:
        listed = "map(getqflist(), {_, e -> join([bufname(e.bufnr)[-6:], e.lnum, e.col, e.type])})"
        self.assertEqual(self.edit("let a = absent\n", "silent make", f"call setline(1, {listed})"),
                         "a b.mi 1 9 e\n")


class Neovim(Vim):
    COMMAND = ("nvim", "--headless")

    def test_the_server_is_attached(self) -> None:
        self.SETTINGS = ""
        wait = "lua vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)"
        show = "lua vim.fn.setline(1, vim.diagnostic.get(0)[1].code)"
        self.assertRegex(self.edit("let a = absent\n", wait, show), r"^MER_TYP_\d+\n")
