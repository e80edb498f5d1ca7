/*
 * A web conference. Clients join one meeting, which a manager places on one of
 * the conference servers.
 *
 * Each server sends the manager load reports over a link that can fail and
 * recover. After two missed reports the manager moves the meeting to another
 * server. A client that cannot reach its server tries again, and then asks the
 * manager where the meeting is.
 */

#ifndef CLIENTS
#define CLIENTS 1
#endif
#ifndef SERVERS
#define SERVERS 2
#endif

#define PATIENCE 2	/* missed reports before the meeting is moved */
#define ATTEMPTS 2	/* tries at one server before a client asks again */
#define GUEST 1		/* this client, if there is one, has no invitation */

mtype = { idle, asking, joining, meeting, refused };

bool up[SERVERS] = true;	/* the link to each server works */
byte sessions[SERVERS];		/* each server's clients, a bit for each */

mtype phase[CLIENTS] = idle;
byte target[CLIENTS];		/* the server that each client was sent to */

/* What the manager knows. */
byte host;			/* the server that has the meeting */
byte missed;			/* the host's reports missed in a row */
byte roster;			/* the host's clients, by its last report */

#define BIT(c) (1 << (c))
#define CONNECTED(c, s) ((sessions[s] & BIT(c)) != 0)
#define LISTED(c) ((roster & BIT(c)) != 0)

proctype client(byte me)
{
	byte failures;

	do
	:: phase[me] == idle		/* a client need never join */
	:: atomic { phase[me] == idle -> phase[me] = asking }
	:: atomic { phase[me] == refused -> phase[me] = idle }
	:: atomic { phase[me] == joining && up[target[me]] && target[me] == host ->
		sessions[target[me]] = sessions[target[me]] | BIT(me);
		failures = 0;
		phase[me] = meeting
	   }
	:: atomic { phase[me] == joining && !(up[target[me]] && target[me] == host) ->
		failures++;
		if
		:: failures == ATTEMPTS -> failures = 0; phase[me] = asking
		:: else
		fi
	   }
	:: phase[me] == meeting		/* nor need it ever leave */
	:: atomic { phase[me] == meeting ->
		sessions[target[me]] = sessions[target[me]] & ~BIT(me);
		phase[me] = idle
	   }
	od
}

/* Ends the session of a client whose server is out of reach or has lost the meeting. */
proctype keepalive(byte me)
{
end:	do
	:: atomic { phase[me] == meeting && !(up[target[me]] && target[me] == host) ->
		sessions[target[me]] = sessions[target[me]] & ~BIT(me);
		phase[me] = joining
	   }
	od
}

/* The manager's front desk tells a client where the meeting is. */
proctype desk(byte caller)
{
end:	do
	:: atomic { phase[caller] == asking ->
		if
		:: caller == GUEST -> phase[caller] = refused
		:: else -> target[caller] = host; phase[caller] = joining
		fi
	   }
	od
}

/* One turn is one reporting period: the host's load report arrives, or is missed. */
proctype manager()
{
	do
	:: atomic { up[host] -> roster = sessions[host]; missed = 0 }
	:: atomic { !up[host] && missed < PATIENCE -> missed++ }
	:: atomic { missed == PATIENCE && SERVERS > 1 ->
		host = (host + 1) % SERVERS;
		missed = 0;
		roster = 0
	   }
	od
}

proctype link(byte server)
{
	do
	:: up[server] = true
	:: up[server] = false
	od
}

init
{
	byte i;

	atomic {
		for (i : 0 .. SERVERS - 1) { run link(i) }
		for (i : 0 .. CLIENTS - 1) { run client(i); run keepalive(i); run desk(i) }
		run manager()
	}
}
