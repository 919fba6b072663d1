//! Huffman codes, as RFC 1951, 3.2.2 derives them from their lengths.

/// The longest code that deflate allows.
pub(super) const MAX_CODE_BITS: u8 = 15;

/// Sets the length of each symbol's code, or 0 for a symbol that does not occur. At least two symbols get a code,
/// since some readers refuse an incomplete one.
pub(super) fn fit_lengths(counts: &[u32], max_bits: u8, lengths: &mut [u8]) {
    let mut leaves = Vec::with_capacity(counts.len());
    leaves.extend(counts.iter().copied().zip(0_u16..).filter(|&(count, _)| count > 0));
    for spare in 0..2 {
        if leaves.len() < 2 && counts[usize::from(spare)] == 0 {
            leaves.push((1, spare));
        }
    }
    leaves.sort_unstable();

    let mut weights = Vec::from_iter(leaves.iter().map(|&(count, _)| count));
    let mut depths = leaf_depths(&weights);
    // Counting the rarest symbols as more frequent flattens the tree, and costs only those few occurrences.
    let mut floor = 1;
    while depths[0] > max_bits {
        floor *= 2;
        for weight in &mut weights {
            *weight = floor.max(*weight);
        }
        depths = leaf_depths(&weights);
    }
    lengths.fill(0);
    for (&(_, symbol), depth) in leaves.iter().zip(depths) {
        lengths[usize::from(symbol)] = depth;
    }
}

/// The depths in Huffman's tree of two or more rising `weights`. The first is the greatest.
fn leaf_depths(weights: &[u32]) -> Vec<u8> {
    let leaves = weights.len();
    let nodes = 2 * leaves - 1;
    // The inner nodes follow the leaves. They arise in rising order too, so the lightest node is next in either run.
    let mut weights = weights.to_vec();
    weights.resize(nodes, 0);
    let mut parents = vec![0; nodes];
    let (mut next_leaf, mut next_inner) = (0, leaves);
    for parent in leaves..nodes {
        for _ in 0..2 {
            let is_leaf =
                next_leaf < leaves && (next_inner == parent || weights[next_leaf] <= weights[next_inner]);
            let child = if is_leaf { &mut next_leaf } else { &mut next_inner };
            weights[parent] += weights[*child];
            parents[*child] = parent;
            *child += 1;
        }
    }
    let mut depths = vec![0; nodes];
    for node in (0..nodes - 1).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    depths.truncate(leaves);
    depths
}

/// The code of each symbol, with its first bit lowest.
pub(super) fn codes(lengths: &[u8]) -> impl Iterator<Item = u16> {
    // A code is kept as a fraction of 2^16, of which it takes the share that its length gives it.
    let mut next = [0_u32; MAX_CODE_BITS as usize + 2];
    for &length in lengths.iter().filter(|&&length| length > 0) {
        next[usize::from(length) + 1] += 1 << (16 - length);
    }
    for length in 1..next.len() {
        next[length] += next[length - 1];
    }
    lengths.iter().map(move |&length| {
        let code = next[usize::from(length)] as u16;
        next[usize::from(length)] += 1 << (16 - length);
        code.reverse_bits()
    })
}
