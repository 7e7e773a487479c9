/** What every member of the cluster test does, on a board and on Node. `say` writes to its record. */
export function work(clock, group, timers, say) {
  let widthMs = Infinity;
  timers.setInterval(() => {
    say("reading");
    const bounds = clock.bounds();
    if (!bounds) return;
    say("bounds", bounds);
    // Only an answer from the gateway can narrow them.
    if (bounds.latest - bounds.earliest < widthMs) say("synced");
    widthMs = bounds.latest - bounds.earliest;
  }, 500);

  // Each member commands the next. With several subscribers, nats-server 2.9.10 itself loses some.
  const next = { board: "one", one: "two", two: "board" }[clock.id.split("-")[1]];
  const topic = "commands/" + clock.prefix + "-" + next;
  let sentCount = 0;
  clock.subscribe("commands/" + clock.id, (text) => say("received", text));
  timers.setInterval(() => {
    const command = clock.id + ":" + ++sentCount;
    clock.publish(topic, command, { qos: 1 }, (error) => error || say("acknowledged", command));
  }, 1000);

  // A holder keeps the lock until its entry is in the ledger, and so through any outage.
  const ledger = group.replicate("ledger", {}, (state, entry) => {
    state[entry.id] = (state[entry.id] || "") + entry.turn + " ";
  });
  let turnCount = 0;
  function takeTurn(grant) {
    const turn = ++turnCount;
    let isEntered = false;
    ledger.submit({ id: clock.id, turn }, (error, state) => {
      isEntered = true;
      if (!error) say("entered", { turn, state });
    });
    function use() {
      const isHeld = grant.held();
      if (isHeld) say("holding", turn);
      if (isHeld && !isEntered) return timers.setTimeout(use, 500);
      grant.release();
      group.lock("pump", takeTurn);
    }
    use();
  }
  group.lock("pump", takeTurn);
}
