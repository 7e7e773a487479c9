-- The updater's own boot, without the app. It takes each step once, in order.
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/update/wire")
local files = require("./files")
local link = require("./link")
local notes = require("./notes")

-- The last answer has this long to leave.
local RESTART_WAIT_MS = 300
local NAME, BYTES, CHECKSUM = 1, 2, 3

local counter = notes.highestCounter()
local answerDesk = dofile(names.ANSWER_FILE)
local deadline = tmr.create()
local plan, stepsTaken = {}, 0
local isWorking, isOver, refusal, heardText, takeMessage

-- Unless the new files are noted as whole, the next boot goes back.
local function restartIn(waitMs)
  deadline:alarm(waitMs, tmr.ALARM_SINGLE, node.restart)
end

local function fail(cause)
  refusal, isOver = cause, true
  notes.write(counter, notes.CAUSE, cause)
  restartIn(RESTART_WAIT_MS)
end

local function finishStep()
  stepsTaken = stepsTaken + 1
  restartIn(isOver and RESTART_WAIT_MS or wire.DESK_SILENCE_MS_MAX)
end

-- One file to a handler, since Wi-Fi needs its turns. The plan is then heard again, to be answered.
local function setAside(index, list, planText)
  local name = plan[index] and plan[index][NAME]
  local checksum = name and files.checksumOfFile(name)
  if name and (checksum == files.ABSENT or files.copy(name, names.WAY_BACK_FILE .. index, checksum)) then
    restartIn(wire.DESK_SILENCE_MS_MAX)
    tmr.create():alarm(1, tmr.ALARM_SINGLE, function() setAside(index + 1, list .. "," .. name .. "," .. checksum, planText) end)
    return
  end
  if not name and notes.writeWhole(names.WAY_BACK_FILE, counter .. list) then
    for _, each in ipairs(plan) do
      file.remove(each[NAME])
      tmr.wdclr()
    end
    finishStep()
  else
    fail(wire.NO_ROOM)
  end
  isWorking = false
  takeMessage(planText)
end

local function takePlan(fields)
  for name, bytes, checksum in fields:gmatch("([^,]+),(%d+),(%d+)") do
    if not files.isReplaceable(name) then return fail("only flash writes " .. name) end
    plan[#plan + 1] = { name, tonumber(bytes), checksum }
  end
  isWorking = true
  files.dropWayBack()
  setAside(1, "", heardText)
end

local function takeChunk(fields)
  local index, offset, data = fields:match("^(%d+),(%d+),(.*)")
  local planned = index and plan[tonumber(index) + 1]
  if not planned or tonumber(offset) + #data > planned[BYTES] then return fail("a chunk is outside the plan") end
  local target = file.open(planned[NAME], "a")
  local isWritten = target and target:write(data)
  if target then target:close() end
  if not isWritten then return fail(wire.NO_ROOM) end
  finishStep()
end

local function takeCommit(limits)
  for _, each in ipairs(plan) do
    local wanted = each[BYTES] > 0 and each[CHECKSUM] or files.ABSENT
    if files.checksumOfFile(each[NAME]) ~= wanted then return fail(each[NAME] .. " was not stored whole") end
  end
  if not notes.write(counter, notes.WRITTEN, limits) then return fail(wire.NO_ROOM) end
  isOver = true
  finishStep()
end

-- Returns the answer's kind and fields, if there is one yet.
local function takeStep(kind, step, fields)
  if isWorking then return end
  if kind == wire.CANCEL then return not isOver and fail(wire.INTERRUPTED) end
  if step == stepsTaken + 1 and not isOver and (kind == wire.PLAN) == (stepsTaken == 0) then
    if kind == wire.PLAN then
      takePlan(fields)
    elseif kind == wire.CHUNK then
      takeChunk(fields)
    elseif kind == wire.COMMIT then
      takeCommit(fields)
    end
  end
  if step == stepsTaken then return wire.ACK, "" end
  if refusal then return wire.REFUSAL, "," .. refusal end
end

function takeMessage(text)
  if text and text:sub(1, 1) ~= wire.UPDATE_MARK then return end
  heardText = text
  local answer = answerDesk(text, takeStep)
  if answer then link.publish(answer) end
end

restartIn(wire.DESK_SILENCE_MS_MAX)
link.open(takeMessage)
