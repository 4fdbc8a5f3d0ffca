-- Edits main.mi as a user would, with `gpuc lsp` attached, and leaves the result on disk.
-- neovim_test.py runs it, and says what the files hold.

local function await(what, condition)
  assert(vim.wait(60000, condition, 10), "timed out waiting for " .. what)
end

local function keys(text)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(text, true, false, true), "tx", false)
end

local function go_to(pattern)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(pattern, "c") > 0, "there is no " .. pattern)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local function await_popup(wanted)
  await("a window with " .. wanted, function()
    for _, window in ipairs(vim.api.nvim_list_wins()) do
      if vim.api.nvim_win_get_config(window).relative ~= ""
          and text_of(vim.api.nvim_win_get_buf(window)):find(wanted, 1, true) then
        vim.api.nvim_win_close(window, true)
        return true
      end
    end
  end)
end

local function await_diagnostics(count)
  await(count .. " diagnostics", function() return #vim.diagnostic.get(0) == count end)
  return vim.diagnostic.get(0)[1]
end

local function session()
  local status
  vim.cmd("edit main.mi")
  local main = vim.api.nvim_get_current_buf()
  local client = vim.lsp.start_client({
    cmd = { vim.env.GPUC, "lsp" },
    root_dir = vim.fn.getcwd(),
    on_exit = function(code) status = code end,
  })
  vim.lsp.buf_attach_client(main, client)

  local unknown = await_diagnostics(1)
  local line = vim.api.nvim_buf_get_lines(0, unknown.lnum, unknown.lnum + 1, true)[1]
  assert(line:sub(unknown.col + 1, unknown.end_col) == "SIDR", "the range is off")
  vim.ui.select = function(items, _, choose) choose(items[1], 1) end
  go_to("SIDR")
  vim.lsp.buf.code_action()
  await_diagnostics(0)

  go_to("forall")
  keys("jo    cells[0] = 1.0<Esc>")
  assert(await_diagnostics(1).code == "MER_TAR_005", "the race is not shown")
  keys("dd")
  await_diagnostics(0)

  go_to("forall")
  vim.lsp.buf.hover()
  await_popup("runs on the device")
  go_to("by:")
  vim.lsp.buf.signature_help()
  await_popup("fn scaled(x f32, by f32) f32")

  keys("Golet total = cells.<Esc>")
  local place = vim.lsp.util.make_position_params(0, "utf-16")
  place.position.character = place.position.character + 1
  local offered = vim.lsp.buf_request_sync(0, "textDocument/completion", place, 60000)[client].result
  assert(#vim.tbl_filter(function(item) return item.label == "sum" end, offered) == 1, "no `sum`")
  keys("Asum( )<Esc>")

  go_to("scaled")
  vim.lsp.buf.references()
  await("the references", function() return #vim.fn.getqflist() == 2 end)
  vim.cmd("cclose")
  vim.lsp.buf.definition()
  await("the definition", function() return vim.fn.expand("%:t") == "lib.mi" end)
  assert(vim.fn.expand("<cword>") == "scaled", "the cursor is not on the name")
  vim.api.nvim_set_current_buf(main)

  go_to("by:")
  vim.lsp.buf.rename("factor")
  await("the rename", function() return text_of(main):find("factor:") end)
  local format = vim.lsp.buf.format or vim.lsp.buf.formatting
  format()
  await("the formatting", function() return text_of(main):find("sum()", 1, true) end)
  vim.cmd("wall")

  vim.lsp.get_client_by_id(client).stop()
  await("the exit", function() return status end)
  assert(status == 0, "the server's status is " .. status)
end

local succeeded, problem = xpcall(session, debug.traceback)
io.stderr:write(succeeded and "" or problem)
vim.cmd(succeeded and "quitall!" or "cquit")
