"""The faults. Each leaves three workers running, and a majority of brokers."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness.protocol import fetch_commits
from harness.waiting import wait_until
from support.chaos.clock import Clock
from support.chaos.progress import await_progress

SESSION_SECONDS = 6
# Past the 15 minutes at which S3 refuses a signature, and short of the hour at which Kafka refuses a record.
MAX_JUMP_SECONDS = 40 * 60


class Faults:
    """Runs a cluster on `configs`. Its `survivor` is never killed, so that a leak would show there."""

    def __init__(self, culvert, stack, settings, configs, burst, seed):
        self._culvert, self._stack, self._settings, self._burst = culvert, stack, settings, burst
        self._chance = random.Random(seed)
        self._configs = [config | {"tasks.max": 1 if "file" in config else 2} for config in configs]
        self._background, self._under_way = ThreadPoolExecutor(8), {}
        self.moves = Counter()
        self.all_lives = [self._new_worker() for _ in range(3)]
        self.survivor, *self._mortals = self.all_lives
        for config in self._configs:
            self.survivor.api.put(config)

    @property
    def workers(self):
        return [self.survivor, *self._mortals]

    def strike(self, count):
        """Returns how many there were of each kind, once all is mended. The first thirteen are one of each.

        After each, every task must advance, since the next fault would hide one that has stalled. So that faults
        also meet, half of them have another strike while they are being mended, which is not counted.
        """
        quick = [self.kill, self.freeze, self.join, self.change, self.jump_clock]
        moves = [self.move_coordinators, self.move_leaders]
        slow = [self.broker, self.store, self.registry, self.postgres, self.mysql, self.fill_spill]
        deck = quick + moves + slow + quick + moves + [self.kill, self.change, self.jump_clock, self.store]
        faults = [deck[number % len(deck)] for number in range(count)]
        self._chance.shuffle(faults)
        try:
            self._await_recovery()
            for fault in faults:
                companions = [self._chance.choice(quick + moves)] if self._chance.random() < 0.5 else []
                for each in [fault, *companions]:
                    time.sleep(self._chance.uniform(0, 2))
                    self._chance.shuffle(self._mortals)
                    print(time.strftime("%T"), each.__name__, self._mortals[0].log_path.name, flush=True)
                    each()
                self._await_recovery()
        finally:
            self._background.shutdown()
        return Counter(fault.__name__ for fault in faults)

    def kill(self):
        self._mortals.pop(0).kill()
        self._hire()

    def freeze(self):
        """Long enough to be replaced, and to miss a change."""
        frozen = self._chance.choice([self.survivor, self._mortals[0]])
        frozen.freeze()
        time.sleep(SESSION_SECONDS + self._chance.uniform(0, 3))
        self.change()
        frozen.wake()

    def join(self):
        self._hire()
        time.sleep(self._chance.uniform(0, 2))
        self._mortals.pop(0).stop()

    def change(self):
        self._put_all(self._changed_configs())

    def _changed_configs(self):
        configs = self._chance.sample([it for it in self._configs if "file" not in it], 3)
        for config in configs:
            config["tasks.max"] = 3 - config["tasks.max"]
        return configs

    def _put_all(self, configs):
        for config in configs:
            self._put(config)

    def move_coordinators(self):
        self.moves["coordinators"] += self._move_during_rebalances(["__consumer_offsets", "__transaction_state"])

    def move_leaders(self):
        topics = [topic for config in self._configs if "topics" in config for topic in config["topics"].split(",")]
        self.moves["leaders"] += self._move_during_rebalances(set(topics))

    def _move_during_rebalances(self, topics):
        """Each change restarts a connector's tasks, whose group then rebalances while the leaders move."""
        moved = 0
        for _ in range(3):
            change = self._background.submit(self._put_all, self._changed_configs())
            time.sleep(self._chance.uniform(0, 0.8))
            moved += self._stack.kafka.move_leaders(topics)
            change.result()
        return moved

    def jump_clock(self):
        clock, seconds = self._chance.choice(self.workers).clock, self._chance.uniform(1, 8)
        shift = self._chance.randint(-MAX_JUMP_SECONDS, MAX_JUMP_SECONDS)
        self._meanwhile("clock", lambda: clock.shift(shift), lambda: time.sleep(seconds), lambda: clock.shift(0))

    def fill_spill(self):
        """A burst reaches the spill's cap. A second one finds that nothing can be written there."""
        spill = self._settings["culvert.spill.dir"]
        away = spill.with_suffix(".away")
        steps = [self._burst, lambda: time.sleep(2), lambda: spill.rename(away), self._burst, lambda: time.sleep(4)]
        self._meanwhile("spill", *steps, lambda: away.rename(spill))

    def broker(self):
        """The one that coordinates the workers' group, which then moves."""
        self._await("broker")
        group, brokers = self._settings["group.id"], self._stack.brokers
        [broker] = wait_until(
            lambda: [it for it in brokers if fetch_commits(it.bootstrap, group) is not None][:1], "the coordinator"
        )
        self._meanwhile("broker", broker.stop, broker.start)

    def store(self):
        self._restart(self._stack.minio)

    def registry(self):
        self._restart(self._stack.registry)

    def postgres(self):
        self._restart(self._stack.postgres)

    def mysql(self):
        self._restart(self._stack.mysql)

    def _restart(self, server):
        seconds = self._chance.uniform(0, 3)
        self._meanwhile(server, server.stop, lambda: time.sleep(seconds), server.start)

    def _meanwhile(self, victim, *steps):
        """Takes the steps beside the faults that follow, once the victim is over its last one."""
        self._await(victim)
        self._under_way[victim] = self._background.submit(lambda: [step() for step in steps])

    def _await(self, victim):
        if victim in self._under_way:
            self._under_way[victim].result()

    def _put(self, config):
        """A change may time out while a broker is away, and is then made again."""
        worker, body = self._mortals[1], {key: str(value) for key, value in config.items()}
        path = f"/connectors/{config['name']}/config"
        worker.wait_until(lambda: worker.api.call("PUT", path, body).status == 200, "the change")

    def _new_worker(self):
        clock = Clock(self._culvert.folder)
        worker = self._culvert.serve(settings=self._settings, environment=clock.environment)
        worker.clock = clock
        return worker

    def _hire(self):
        self._mortals.append(self._new_worker())
        self.all_lives.append(self._mortals[-1])

    def _await_recovery(self):
        for victim in self._under_way:
            self._await(victim)
        self._await_all_tasks()
        await_progress(self._stack.kafka, self._configs, self.survivor.api)

    def _await_all_tasks(self):
        """Every worker must know of them."""
        tasks, alive = sum(it["tasks.max"] for it in self._configs), {it.api.address for it in self.workers}
        for worker in self.workers:
            placement = worker.api.placement
            worker.wait_until(lambda ask=placement: sum(it in alive for it in ask().values()) == tasks, "every task")
