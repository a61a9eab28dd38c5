// Boost.Compute's sort, reduction and scan, against the standard library's.
#define CL_TARGET_OPENCL_VERSION 300
#include <boost/compute.hpp>
#include <numeric>
#include <random>

namespace compute = boost::compute;

int main()
{
    std::vector<unsigned> expected(100000), got(expected.size());
    std::generate(expected.begin(), expected.end(), std::mt19937());
    compute::vector<unsigned> values(expected.begin(), expected.end()), sums(values.size());

    unsigned total = 0;
    compute::sort(values.begin(), values.end());
    compute::reduce(values.begin(), values.end(), &total);
    compute::inclusive_scan(values.begin(), values.end(), sums.begin());
    compute::copy(sums.begin(), sums.end(), got.begin());

    std::sort(expected.begin(), expected.end());
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    return got != expected || total != expected.back();
}
