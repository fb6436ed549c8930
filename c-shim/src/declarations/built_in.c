/* The built-in plugin's declaration, compiled in so that a site with no plugin opens no jar. */
__asm__(
    ".pushsection .rodata\n"
    ".globl built_in_declaration\n"
    ".hidden built_in_declaration\n"
    "built_in_declaration: .incbin \"src/declarations/built-in.declaration\"\n"
    ".byte 0\n"
    ".popsection");
