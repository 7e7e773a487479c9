local exports = {}

-- @build part rare
function exports.load(name)
  return (file.getcontents(name))
end

-- A power cut can lose the file being written, so the Lamport mark takes turns between two. Closing
-- reports no failure of the cached write, so only reading it back proves that it is there.
function exports.save(name, text)
  file.putcontents(name, text)
  if file.getcontents(name) ~= text then error("driftlock: cannot write " .. name, 0) end
end

return exports
