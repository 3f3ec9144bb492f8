# With the manual's lines, Neovim shows an error from a branch that is not active, jumps to a
# definition and renames.
# Apt: neovim
sed -n '/^```lua$/,/^```$/{/^```/!p}' "$ROOT/docs/editors.md" >init.lua
cat >workspace.toml <<'END'
[[shader]]
path = "a.frag"
permutations = { FOG = [false, true] }
END
echo 'float fog(float depth) { return exp(-depth); }' >fog.glsl
cat >a.frag <<'END'
#version 450
#include "fog.glsl"
layout(location = 0) out float shade;
void main() {
    shade = fog(1.0);
#ifdef FOG
    shade *= fog(shade);
#endif
}
END
cat >session.lua <<'END'
local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "there is no " .. what)
end
local function session()
  vim.cmd("edit a.frag")
  vim.cmd("7s/(shade)/(shdae)/")
  wait_for("error", function() return #vim.diagnostic.get(0) == 1 end)
  local found = vim.diagnostic.get(0)[1]
  assert(found.lnum == 6 and found.message:find("with FOG"), found.message)
  vim.cmd("7s/shdae/shade/")
  wait_for("end to the error", function() return #vim.diagnostic.get(0) == 0 end)

  vim.api.nvim_win_set_cursor(0, { 7, 14 })
  vim.lsp.buf.definition()
  wait_for("jump", function() return vim.fn.expand("%:t") == "fog.glsl" end)
  assert(vim.fn.expand("<cword>") == "fog")
  vim.lsp.buf.rename("mist")
  wait_for("rename", function() return vim.fn.getline(1):find("mist") end)
  vim.cmd("wall")
end
local ok, reason = pcall(session)
if not ok then io.stderr:write(reason .. "\n") end
vim.cmd(ok and "qall!" or "cquit")
END
XDG_CACHE_HOME=$T XDG_STATE_HOME=$T nvim --headless -n -i NONE -u init.lua -c 'luafile session.lua'
echo
expect "places that were renamed" "$(cat a.frag fog.glsl | grep -c 'mist(')" 3
kiln check --quiet
