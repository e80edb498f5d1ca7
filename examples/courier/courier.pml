bool sending, signed, damaged;
byte tries;

active proctype courier() {
    do
    :: d_step { !sending && !signed -> sending = true; tries = 1 }
    :: d_step { sending -> sending = false; signed = true }
    :: d_step { sending && tries < 2 -> tries++ }
    :: d_step { sending && tries == 2 -> sending = false; tries = 0 }
    :: d_step { signed -> signed = false; tries = 0 }
    od
}
