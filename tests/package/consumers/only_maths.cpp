#include <backstep/math.hpp>

int main() { return sqrt(backstep::Fixed(9)) == 3 ? 0 : 1; }
