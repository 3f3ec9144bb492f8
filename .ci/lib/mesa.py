"""Draws what webgl.html does, with Mesa's desktop OpenGL."""

from ctypes import CFUNCTYPE, byref, c_char_p, c_float, c_int, c_ubyte, c_void_p
from typing import Any

from gllink import FRAGMENT, VERTEX, context, link

TEXTURE_2D, TEXTURE_CUBE, FIRST_FACE, TEXTURE0 = 0x0DE1, 0x8513, 0x8515, 0x84C0
MAG_FILTER, MIN_FILTER, NEAREST = 0x2800, 0x2801, 0x2600
RGBA, RGBA32F, UNSIGNED_BYTE, FLOAT = 0x1908, 0x8814, 0x1401, 0x1406
ARRAY_BUFFER, STATIC_DRAW, TRIANGLES = 0x8892, 0x88E4, 4
RENDERBUFFER, FRAMEBUFFER, COLOR_ATTACHMENT = 0x8D41, 0x8D40, 0x8CE0


def gl(name: str, *arguments: object) -> int:
    types = [c_int if isinstance(argument, int) else c_void_p for argument in arguments]
    function = CFUNCTYPE(c_int, *types)(context(False).eglGetProcAddress(f"gl{name}".encode()))
    return int(function(*arguments))


def new(kind: str) -> int:
    name = c_int()
    gl(f"Gen{kind}s", 1, byref(name))
    return name.value


def draw(scene: dict[str, Any]) -> list[float]:
    link(scene["vertex"], scene["fragment"], False)
    program = gl("CreateProgram")
    for stage, text in ((VERTEX, scene["vertex"]), (FRAGMENT, scene["fragment"])):
        shader = gl("CreateShader", stage)
        gl("ShaderSource", shader, 1, byref(c_char_p(text.encode())), None)
        gl("CompileShader", shader)
        gl("AttachShader", program, shader)
    gl("LinkProgram", program)
    gl("UseProgram", program)

    for name, (setter, values) in scene["uniforms"].items():
        data = ((c_int if setter.endswith("iv") else c_float) * len(values))(*values)
        transposed = [0] if setter.startswith("Matrix") else []
        location = gl("GetUniformLocation", program, name.encode())
        gl(f"Uniform{setter}", location, 1, *transposed, data)
    for unit, (name, layers) in enumerate(scene["textures"].items()):
        kind, first = (TEXTURE_CUBE, FIRST_FACE) if len(layers) == 6 else (TEXTURE_2D, TEXTURE_2D)
        gl("ActiveTexture", TEXTURE0 + unit)
        gl("BindTexture", kind, new("Texture"))
        gl("TexParameteri", kind, MIN_FILTER, NEAREST)
        gl("TexParameteri", kind, MAG_FILTER, NEAREST)
        for at, texels in enumerate(layers):
            side, pointer = scene["texture_side"], (c_ubyte * len(texels))(*texels)
            gl("TexImage2D", first + at, 0, RGBA, side, side, 0, RGBA, UNSIGNED_BYTE, pointer)
        gl("Uniform1i", gl("GetUniformLocation", program, name.encode()), unit)
    gl("BindVertexArray", new("VertexArray"))
    for name, values in scene["attributes"].items():
        location = gl("GetAttribLocation", program, name.encode())
        gl("BindBuffer", ARRAY_BUFFER, new("Buffer"))
        size, floats = c_void_p(4 * len(values)), (c_float * len(values))(*values)
        gl("BufferData", ARRAY_BUFFER, size, floats, STATIC_DRAW)
        gl("EnableVertexAttribArray", location)
        gl("VertexAttribPointer", location, 4, FLOAT, 0, 0, None)

    side, picture = scene["side"], new("Renderbuffer")
    gl("BindRenderbuffer", RENDERBUFFER, picture)
    gl("RenderbufferStorage", RENDERBUFFER, RGBA32F, side, side)
    gl("BindFramebuffer", FRAMEBUFFER, new("Framebuffer"))
    gl("FramebufferRenderbuffer", FRAMEBUFFER, COLOR_ATTACHMENT, RENDERBUFFER, picture)
    gl("Viewport", 0, 0, side, side)
    gl("DrawArrays", TRIANGLES, 0, 3)
    pixels = (c_float * (4 * side * side))()
    gl("ReadPixels", 0, 0, side, side, RGBA, FLOAT, pixels)
    return list(pixels)
