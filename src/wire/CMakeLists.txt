add_library(ls_wire STATIC
  bottleneck.c channel.c cipher.c credential.c datagram.c draft.c frame.c link.c log_rules.c messages.c meter.c
  noise.c pacer.c quick.c random.c receiver.c sender.c)
target_link_libraries(ls_wire PUBLIC ls_base ls_proto PkgConfig::SODIUM)
