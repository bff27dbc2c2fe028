// Boost.Bloom in bulk mode.
#include <boost/bloom.hpp>

#include "contender.h"

namespace
{

template <typename T> struct HugePageAllocator : std::allocator<T>
{
	template <typename U> struct rebind
	{
		using other = HugePageAllocator<U>;
	};

	T *allocate(size_t count)
	{
		T *start = std::allocator<T>::allocate(count);

		bf_prefer_huge_pages(start, count * sizeof(T));
		return start;
	}
};

template <typename Filter>
constexpr Contender
contender(const char *name)
{
	return {
		name,
		[](const int64_t *keys, size_t count, size_t bits) -> void *
		{ return new Filter(keys, keys + count, bits); },
		[](void *filter, const int64_t *keys, size_t count)
		{
			size_t passed = 0;

			static_cast<Filter *>(filter)->may_contain(
				keys, keys + count, [&](int64_t, bool passes) { passed += passes; });
			return passed;
		},
		[](void *filter) { delete static_cast<Filter *>(filter); },
	};
}

template <typename Allocator>
using Blocked = boost::bloom::filter<int64_t, 1, boost::bloom::fast_multiblock32<8>, 0,
									 boost::hash<int64_t>, Allocator>;

template <typename Allocator>
using Classic = boost::bloom::filter<int64_t, 7, boost::bloom::block<unsigned char, 1>, 0,
									 boost::hash<int64_t>, Allocator>;

} // namespace

const Contender boost_blocked = contender<Blocked<std::allocator<unsigned char>>>("Boost.Bloom");
const Contender boost_blocked_in_huge_pages =
	contender<Blocked<HugePageAllocator<unsigned char>>>("Boost.Bloom in huge pages");
const Contender boost_classic = contender<Classic<std::allocator<unsigned char>>>("Boost.Bloom");
const Contender boost_classic_in_huge_pages =
	contender<Classic<HugePageAllocator<unsigned char>>>("Boost.Bloom in huge pages");
