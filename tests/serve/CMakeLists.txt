foreach(name IN ITEMS answers leases limits sharing)
  podfit_script_test(Serve.${name} ${name}_test.py serve)
endforeach()
