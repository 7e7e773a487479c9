-- Decides what a boot is for while an update is under way, and returns the file that init.lua runs next.
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/update/wire")
local files = require("./files")
local notes = require("./notes")

local DEEP_SLEEP_WAKE = 5

local counter = notes.highestCounter()

local function finish()
  file.remove(names.UPDATING_FILE)
  return names.START_FILE
end

local function goBack(isAsked)
  local undoneCounter, list = files.readWayBack()
  local isUsed = list and (isAsked or undoneCounter == counter)
  -- The new app whole is better than a part of each.
  local isLost = isUsed and not files.canBringBack(list)
  if isLost then notes.write(counter, notes.CAUSE, wire.NO_WAY_BACK) end
  if isUsed and not isLost then files.bringBack(list) end
  -- An update that has changed nothing leaves the way back of the one before.
  if isUsed or not list then files.dropWayBack() end
  if isAsked and not notes.hasFailed(counter) then notes.write(counter, notes.ENTERED) end
  return finish()
end

local function endTrial()
  local hasSlept = select(2, node.bootreason()) == DEEP_SLEEP_WAKE
  if notes.read(counter, notes.KEPT) then return finish() end
  if hasSlept and notes.read(counter, notes.SYNCED) and notes.write(counter, notes.KEPT) then return finish() end
  notes.write(counter, notes.CAUSE, hasSlept and wire.NEVER_SYNCED or wire.RESTARTED)
  return goBack(false)
end

local function choose()
  -- Even an UNDO whose note was cut short counts, since its counter hides the notes of a trial.
  if not notes.read(counter, notes.BEGUN) then return goBack(true) end
  if notes.hasFailed(counter) then return goBack(false) end
  if notes.read(counter, notes.TRIED) then return endTrial() end
  if notes.read(counter, notes.WRITTEN) and notes.write(counter, notes.TRIED) then return names.TRIAL_FILE end
  if not notes.read(counter, notes.ENTERED) and notes.write(counter, notes.ENTERED) then return names.RECEIVER_FILE end
  return goBack(false)
end

node.egc.setmode(node.egc.ON_ALLOC_FAILURE)
return choose()
