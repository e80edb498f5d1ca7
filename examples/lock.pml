/* N clients queue for a lock. They differ only in their pids, so Lariat finds them interchangeable. */
#ifndef N
#define N 10
#endif
#define NOBODY 255

chan queue = [N] of { byte };
byte holder = NOBODY;
bool inside[N];

active [N] proctype client() {
  do
  :: queue!_pid;
     holder == _pid;
     inside[_pid] = true;
     assert(holder == _pid);
     inside[_pid] = false;
     holder = NOBODY
  od
}

active proctype lock() {
  do
  :: atomic { holder == NOBODY && nempty(queue) -> queue?holder }
  od
}

ltl served { [] <> inside[0] }
