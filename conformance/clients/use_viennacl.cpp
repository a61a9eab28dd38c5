// ViennaCL's conjugate gradient and GMRES solvers on a tridiagonal system, and a custom kernel.
#define VIENNACL_WITH_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/gmres.hpp>

using Vector = viennacl::vector<double>;
constexpr unsigned SIZE = 1000;

// Checks on the host that 4 x[i] - x[i - 1] - x[i + 1] is `right`.
static bool solves(const char *name, const Vector &solution, double right)
{
    std::vector<double> x(SIZE + 2);
    viennacl::copy(solution.begin(), solution.end(), x.begin() + 1);
    unsigned wrong = 0;
    for (unsigned i = 1; i <= SIZE; i++)
        wrong += !(std::abs(4 * x[i] - x[i - 1] - x[i + 1] - right) < 1e-8);
    std::cout << name << ": " << wrong << " rows are wrong\n";
    return wrong == 0;
}

int main()
{
    std::vector<std::map<unsigned, double>> rows(SIZE);
    for (unsigned i = 0; i < SIZE; i++) {
        rows[i][i] = 4;
        if (i > 0)
            rows[i][i - 1] = rows[i - 1][i] = -1;
    }
    viennacl::compressed_matrix<double> matrix;
    viennacl::copy(rows, matrix);
    Vector ones = viennacl::scalar_vector<double>(SIZE, 1);

    Vector x = viennacl::linalg::solve(matrix, ones, viennacl::linalg::cg_tag(1e-12));
    bool right = solves("CG", x, 1);
    x = viennacl::linalg::solve(matrix, ones, viennacl::linalg::gmres_tag(1e-12));
    right &= solves("GMRES", x, 1);

    const char *source = "kernel void triple(global double *x, uint n) {\n"
                         "    for (uint i = get_global_id(0); i < n; i += get_global_size(0))\n"
                         "        x[i] *= 3;\n"
                         "}\n";
    auto &triple = viennacl::ocl::current_context().add_program(source, "own").get_kernel("triple");
    viennacl::ocl::enqueue(triple(x, cl_uint{SIZE}));
    right &= solves("custom kernel", x, 3);
    return !right;
}
