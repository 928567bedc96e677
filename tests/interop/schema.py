"""The messages and enums of proto/lockstep.proto, as attributes of `pb`. $PROTOC names the compiler."""
import os
import pathlib
import subprocess
import tempfile
import types

from google.protobuf import descriptor_pb2, message_factory

ROOT = pathlib.Path(__file__).resolve().parents[2]


def _compile():
    with tempfile.NamedTemporaryFile() as output:
        subprocess.run([os.environ.get("PROTOC", "protoc"), f"--descriptor_set_out={output.name}",
                        f"--proto_path={ROOT / 'proto'}", "lockstep.proto"], check=True)
        return descriptor_pb2.FileDescriptorSet.FromString(output.read()).file[0]


def _load(file):
    messages = {name.rpartition(".")[2]: kind for name, kind in message_factory.GetMessages([file]).items()}
    values = {value.name: value.number for enum in file.enum_type for value in enum.value}
    return types.SimpleNamespace(**messages, **values)


pb = _load(_compile())
