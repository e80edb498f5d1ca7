/* Two clients share a printer. One property holds, one is violated and one is vacuous. */

mtype = { idle, queued, printing, stalled };

mtype job[2] = idle;
byte paper = 3;
chan spool = [2] of { byte };

active [2] proctype client() {
  do
  :: atomic { job[_pid] == idle -> job[_pid] = queued; spool!_pid }
  od
}

active proctype printer() {
  byte owner;
  do
  :: spool?owner ->
     if
     :: paper < 0 -> job[owner] = stalled; paper = 3   /* the slip: a byte is never negative */
     :: else
     fi;
     job[owner] = printing;
     paper--;
     job[owner] = idle
  od
}

ltl exclusive { [] !(job[0] == printing && job[1] == printing) }
ltl in_turn   { [] (job[0] == queued -> (job[1] != printing U job[0] == printing)) }
ltl refilled  { [] (job[0] == stalled -> <> job[0] == printing) }
