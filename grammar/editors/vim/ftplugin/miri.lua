-- In Neovim, attaches `gpuc lsp`, unless g:gpuc_lsp is 0. All buffers share one server.
if vim.g.gpuc_lsp == 0 or vim.g.gpuc_lsp == false or vim.fn.executable("gpuc") == 0 then
  return
end

local config = { name = "gpuc", cmd = { "gpuc", "lsp" }, root_dir = vim.fn.getcwd() }
if vim.lsp.start then
  vim.lsp.start(config)
  return
end

-- Neovim 0.7 lacks that function.
local id = vim.g.gpuc_client
if not (id and vim.lsp.get_client_by_id(id)) then
  id = vim.lsp.start_client(config)
  vim.g.gpuc_client = id
end
vim.lsp.buf_attach_client(0, id)
vim.bo.omnifunc = "v:lua.vim.lsp.omnifunc"
vim.bo.tagfunc = "v:lua.vim.lsp.tagfunc"
