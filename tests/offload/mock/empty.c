/* A library that matters only by its name. */
const int mock_nothing = 0;
