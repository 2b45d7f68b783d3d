// ROOT ships no dictionary for these, and cannot read a branch of nested vectors without one.
#pragma link C++ class std::vector < std::vector < float>> + ;
#pragma link C++ class std::vector < std::vector < double>> + ;
#pragma link C++ class std::vector < std::vector < int>> + ;
