/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef BENCH_USES_CXX_HPP
#define BENCH_USES_CXX_HPP

#include <numeric>
#include <vector>

#include "uses.h"

/* Counters that share no cache line. */
class sums
{
public:
	explicit sums(size_t count) : cells_(count * 16)
	{
	}

	long &operator[](size_t index)
	{
		return cells_[index * 16];
	}

	long total() const
	{
		return std::accumulate(cells_.begin(), cells_.end(), 0L);
	}

private:
	std::vector<long> cells_;
};

#endif
