/*
 * A web conference. Clients join one meeting, which a manager places on one of
 * the conference servers.
 *
 * The server that hosts the meeting sends the manager load reports over a link
 * that can fail and recover. After two missed reports the manager moves the
 * meeting to the next server. A client that cannot reach its server tries again,
 * and then asks the manager once more where the meeting is.
 */

#ifndef CLIENTS
#define CLIENTS 2
#endif
#ifndef SERVERS
#define SERVERS 2
#endif

#define PATIENCE 2  /* missed reports before the meeting is moved */
#define ATTEMPTS 2  /* tries at one server before a client asks again */
#define GUEST 1     /* this client, if there is one, has no invitation */

mtype = { idle, asking, joining, meeting, refused };
mtype = { ask, go_to, denied, join, welcome, moved, leave, load, silence };

chan to_manager = [0] of { mtype, byte };
chan to_server[SERVERS] = [0] of { mtype, byte };
chan to_client[CLIENTS] = [1] of { mtype, byte };

bool up[SERVERS] = true;  /* the link to each server works */
byte sessions[SERVERS];   /* each server's clients, a bit for each */
mtype phase[CLIENTS] = idle;
byte target[CLIENTS];     /* the server that each client was sent to */
byte host;                /* the server that has the meeting */
byte roster;              /* the host's clients, by its last report */

#define BIT(c) (1 << (c))
#define CONNECTED(c, s) ((sessions[s] & BIT(c)) != 0)
#define LISTED(c) ((roster & BIT(c)) != 0)
#define IN_TOUCH(c) (up[target[c]] && CONNECTED(c, target[c]))

proctype client(byte me)
{
  byte tries;

Idle:
  do
  :: phase[me] = idle  /* a client need never join */
  :: phase[me] == idle -> break
  od;
Ask:
  atomic { phase[me] = asking; tries = 0; to_manager!ask(me) };
  if
  :: atomic { to_client[me]?denied(_) -> phase[me] = refused }; goto Idle
  :: atomic { to_client[me]?go_to(target[me]) -> phase[me] = joining }
  fi;
Join:
  do
  :: atomic { tries < ATTEMPTS && up[target[me]] -> to_server[target[me]]!join(me) }; break
  :: atomic { tries < ATTEMPTS && !up[target[me]] -> tries++ }
  :: tries == ATTEMPTS -> goto Ask
  od;
  if
  :: to_client[me]?moved(_) -> goto Ask
  :: atomic { to_client[me]?welcome(_) -> phase[me] = meeting; tries = 0 }
  fi;
  do
  :: IN_TOUCH(me)  /* nor need it ever leave */
  :: to_server[target[me]]!leave(me) -> phase[me] = idle; goto Idle
  :: atomic { !IN_TOUCH(me) -> to_server[target[me]]!leave(me) }; phase[me] = joining; goto Join
  od
}

/* A connection that breaks looks to the server like one that the client closed. */
proctype server(byte me)
{
  byte c;

end:
  do
  :: atomic { to_server[me]?join(c) ->
       if
       :: host == me -> sessions[me] = sessions[me] | BIT(c); to_client[c]!welcome(me)
       :: else -> to_client[c]!moved(me)
       fi
     }
  :: atomic { to_server[me]?leave(c) -> sessions[me] = sessions[me] & ~BIT(c) }
  od
}

/* One turn is one reporting period: the host's report arrives, or the manager hears nothing. */
proctype reporter()
{
  do
  :: atomic { up[host] -> to_manager!load(sessions[host]) }
  :: atomic { !up[host] -> to_manager!silence(0) }
  od
}

proctype manager()
{
  byte c, missed;

end:
  do
  :: atomic { to_manager?ask(c) ->
       if
       :: c == GUEST -> to_client[c]!denied(0)
       :: else -> to_client[c]!go_to(host)
       fi
     }
  :: atomic { to_manager?load(roster) -> missed = 0 }
  :: atomic { to_manager?silence(_) ->
       if
       :: missed + 1 < PATIENCE -> missed++
       :: else ->
          sessions[host] = 0;  /* its lease has run out too */
          host = (host + 1) % SERVERS; missed = 0; roster = 0
       fi
     }
  od
}

proctype link(byte s)
{
  do
  :: up[s] = true
  :: up[s] = false
  od
}

init
{
  byte i;

  atomic {
    for (i : 0 .. CLIENTS - 1) { run client(i) };
    run manager();
    run reporter();
    for (i : 0 .. SERVERS - 1) { run server(i); run link(i) }
  }
}
