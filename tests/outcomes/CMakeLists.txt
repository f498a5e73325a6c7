podfit_test(outcomes SOURCES command_test.cpp writers_test.cpp USES podfit_cli)
