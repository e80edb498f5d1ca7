//! How much memory a search may take when the user does not say.

use sysinfo::System;

/// What the process maps besides its searches: stacks, code and the allocator's arenas.
const OTHER_MAPPINGS: u64 = 512 << 20;
const LEAST: u64 = 16 << 20;

/// Most of the least that the machine, the container and `ulimit -v` leave.
pub(super) fn allowance() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // Tables reserve addresses ahead of their use.
    let addresses = address_limit().map(|limit| limit.saturating_sub(OTHER_MAPPINGS) / 3);
    let least = [machine, container, addresses].into_iter().flatten().min()?;
    usize::try_from((least / 4 * 3).max(LEAST)).ok()
}

fn address_limit() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let line = limits.lines().find_map(|line| line.strip_prefix("Max address space"))?;
    line.split_whitespace().next()?.parse().ok()
}
