-- Every message from the desk passes here, whether the app or the updater is running. An app holds it
-- only while it answers.
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/update/wire")
local notes = require("./notes")

-- For when the answer is stuck on its way.
local RESTART_WAIT_MS = 500

local key = file.getcontents(names.KEY_FILE) or ""
local counter = notes.highestCounter()

local function mac(text)
  local digest = crypto.hmac("SHA1", text, key:sub(2))
  return ("%02x"):rep(#digest):format(digest:byte(1, -1))
end

local function stateOf(isUpdater)
  if notes.read(counter, names.FLASHED_NOTE) then return wire.FLASHED end
  local hasFailed = notes.hasFailed(counter)
  if file.exists(names.UPDATING_FILE) then
    if hasFailed then return wire.WORKING end
    if notes.read(counter, notes.TRIED) then return wire.ON_TRIAL end
    return isUpdater and not notes.read(counter, notes.WRITTEN) and wire.RECEIVING or wire.WORKING
  end
  if notes.read(counter, notes.KEPT) and not hasFailed then return wire.KEPT end
  if not notes.read(counter, notes.BEGUN) and notes.read(counter, notes.ENTERED) then return wire.UNDONE end
  return wire.FAILED, notes.read(counter, notes.CAUSE) or wire.INTERRUPTED
end

-- Why a fresh BEGIN or UNDO is not taken, if it is not. An app on trial must never become the way back.
local function begin(isUndo, given)
  local isUpdating = file.exists(names.UPDATING_FILE)
  if isUpdating and not (isUndo and notes.read(counter, notes.TRIED)) then return wire.BUSY end
  if isUndo and not notes.readWhole(names.WAY_BACK_FILE) then return wire.NO_WAY_BACK end
  -- The counter is spent before anything else happens.
  if not notes.write(given, isUndo and notes.UNDO or notes.BEGUN) then return wire.NO_ROOM end
  if not isUpdating then file.putcontents(names.UPDATING_FILE, "") end
  if not file.exists(names.UPDATING_FILE) then return wire.NO_ROOM end
  notes.dropAllBut(given)
  tmr.create():alarm(RESTART_WAIT_MS, tmr.ALARM_SINGLE, node.restart)
end

-- Returns the answer's kind and fields, and what to call once it has left.
local function answerTo(kind, given, step, fields, takeStep)
  if kind == wire.ASK_INVENTORY then
    local hasRoom = takeStep or node.heap() > names.INVENTORY_HEAP_BYTES
    return wire.INVENTORY, hasRoom and dofile(names.INVENTORY_FILE)(mac) or ""
  end
  local isOpening = kind == wire.BEGIN or kind == wire.UNDO
  if isOpening and given > counter then
    local refusal = begin(kind == wire.UNDO, given)
    if refusal then return wire.REFUSAL, "," .. refusal end
    return wire.STATUS, "," .. given .. "," .. wire.WORKING .. ",", node.restart
  end
  if takeStep and given == counter and not isOpening and kind ~= wire.ASK_STATUS then
    return takeStep(kind, step, fields)
  end
  local state, cause = stateOf(takeStep)
  return wire.STATUS, "," .. counter .. "," .. state .. "," .. (cause or "")
end

-- Returns the answer, if any, and what to call once it has left. Without `text`, the board says its
-- status unasked. Only the updater's own boot gives `takeStep`.
return function(text, takeStep)
  if key:sub(1, 1) ~= names.KEY_FORMAT then return wire.NO_UPDATER end
  local body = text and text:sub(wire.MAC_DIGITS + 2) or wire.ASK_STATUS .. "," .. counter .. ",0"
  if text and mac(body) ~= text:sub(2, wire.MAC_DIGITS + 1) then return wire.BAD_MAC end
  local kind, given, step, fields = body:match("^(%u),(%d+),(%d+),?(.*)")
  if not kind then return end
  local answerKind, answerFields, onSent = answerTo(kind, tonumber(given), tonumber(step), fields, takeStep)
  if not answerKind then return end
  body = answerKind .. "," .. given .. "," .. step .. answerFields
  return wire.UPDATE_MARK .. mac(body) .. body, onSent
end
