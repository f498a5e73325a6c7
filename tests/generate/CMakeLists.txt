podfit_test(generate SOURCES generate_test.cpp USES podfit_cli)
