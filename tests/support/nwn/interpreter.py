"""An interpreter for compiled NWScript.

The stack is a list of immutable values, one to a slot. Objects are their ids. A JSON value is the matching Python
value, which engine routines copy rather than change.
"""

import functools
import operator
import struct
from dataclasses import dataclass

from nwn.nwscript.asm import Auxcode, Opcode

from tests.support.nwn.compiler import routines

INSTRUCTION_LIMIT = 131_072
INVALID_ID = 0x7F000000

_FIRST_INSTRUCTION = 13
_CLOSURE_OFFSET = 16


class TooManyInstructions(Exception):
    pass


@dataclass
class Budget:
    """Shared by a script and those that it executes. A delayed command gets a new one."""

    left: int = INSTRUCTION_LIMIT


@dataclass(frozen=True)
class Closure:
    """Where to start running, and with what on the stack."""

    program: dict
    address: int = _FIRST_INSTRUCTION
    stack: tuple = ()
    base: int = 0


def _narrow(value):
    """To the engine's 32 bits."""
    if isinstance(value, float):
        return struct.unpack("f", struct.pack("f", value))[0]
    return value if isinstance(value, str) else (value + 2**31) % 2**32 - 2**31


def _divide(a, b):
    return int(a / b) if isinstance(a, int) and isinstance(b, int) else a / b


_BINARY = {
    Opcode.LOGICAL_AND: lambda a, b: bool(a and b),
    Opcode.LOGICAL_OR: lambda a, b: bool(a or b),
    Opcode.INCLUSIVE_OR: operator.or_,
    Opcode.EXCLUSIVE_OR: operator.xor,
    Opcode.BOOLEAN_AND: operator.and_,
    Opcode.EQUAL: operator.eq,
    Opcode.NOT_EQUAL: operator.ne,
    Opcode.GEQ: operator.ge,
    Opcode.GT: operator.gt,
    Opcode.LT: operator.lt,
    Opcode.LEQ: operator.le,
    Opcode.SHIFT_LEFT: operator.lshift,
    Opcode.SHIFT_RIGHT: operator.rshift,
    Opcode.ADD: operator.add,
    Opcode.SUB: operator.sub,
    Opcode.MUL: operator.mul,
    Opcode.DIV: _divide,
    Opcode.MODULUS: lambda a, b: a - b * _divide(a, b),
}
_UNARY = {Opcode.NEGATION: operator.neg, Opcode.ONES_COMPLEMENT: operator.invert, Opcode.BOOLEAN_NOT: operator.not_}
_DEFAULTS = {Auxcode.TYPE_INTEGER: 0, Auxcode.TYPE_FLOAT: 0.0, Auxcode.TYPE_STRING: "", Auxcode.TYPE_OBJECT: INVALID_ID}
_VECTOR_SLOTS = {
    Auxcode.TYPETYPE_VECTOR_VECTOR: (3, 3),
    Auxcode.TYPETYPE_VECTOR_FLOAT: (3, 1),
    Auxcode.TYPETYPE_FLOAT_VECTOR: (1, 3),
}


class _Machine:
    """Has a method for each kind of instruction. Offsets and sizes arrive in slots, and addresses are absolute."""

    def __init__(self, closure, engine, self_id):
        self.program, self.address, self.base = closure.program, closure.address, closure.base
        self.stack, self.returns, self.closure = list(closure.stack), [], None
        self.engine, self.self_id = engine, self_id

    def take(self, count):
        start = len(self.stack) - count
        taken = tuple(self.stack[start:])
        del self.stack[start:]
        return taken

    def push(self, value):
        self.stack.append(value)

    def push_self(self):
        self.stack.append(self.self_id)

    def load(self, offset, size):
        start = len(self.stack) + offset
        self.stack += self.stack[start : start + size]

    def load_global(self, offset, size):
        self.stack += self.stack[self.base + offset : self.base + offset + size]

    def store(self, offset, size):
        start = len(self.stack) + offset
        self.stack[start : start + size] = self.stack[-size:]

    def store_global(self, offset, size):
        self.stack[self.base + offset : self.base + offset + size] = self.stack[-size:]

    def drop(self, offset):
        del self.stack[len(self.stack) + offset :]

    def keep_field(self, size, offset, kept):
        whole = self.take(size)
        self.stack += whole[offset : offset + kept]

    def add_to(self, offset, step, is_global):
        at = offset + (self.base if is_global else len(self.stack))
        self.stack[at] = _narrow(self.stack[at] + step)

    def unary(self, function):
        self.stack[-1] = _narrow(function(self.stack[-1]))

    def binary(self, function):
        right = self.stack.pop()
        self.stack[-1] = _narrow(function(self.stack[-1], right))

    def compare_structs(self, function, size):
        right, left = self.take(size), self.take(size)
        self.stack.append(int(function(left, right)))

    def vector(self, function, left_size, right_size):
        right, left = self.take(right_size) * (3 // right_size), self.take(left_size) * (3 // left_size)
        self.stack += [_narrow(function(a, b)) for a, b in zip(left, right, strict=True)]

    def jump(self, address):
        self.address = address

    def jump_if(self, address, truth):
        if bool(self.stack.pop()) is truth:
            self.address = address

    def call(self, address):
        self.returns.append(self.address)
        self.address = address

    def return_(self):
        self.address = self.returns.pop() if self.returns else None

    def save_base(self):
        self.stack.append(self.base)
        self.base = len(self.stack) - 1

    def restore_base(self):
        self.base = self.stack.pop()

    def capture(self, address, globals_size, locals_size):
        kept = self.stack[self.base - globals_size : self.base] + self.stack[len(self.stack) - locals_size :]
        self.closure = Closure(self.program, address, tuple(kept), globals_size)

    def routine(self, function):
        arguments = []
        for parameter in function["params"]:
            kind = parameter["type"]
            arguments.append(
                self.closure if kind == "action" else self.take(3) if kind == "vector" else self.stack.pop()
            )
        result = self.engine.call(function, arguments)
        if function["returns"] == "vector":
            self.stack += result
        elif function["returns"] != "void":
            self.stack.append(result)

    def nothing(self):
        pass


def _decode_constant(code, at, aux):
    if aux is Auxcode.TYPE_STRING:
        (size,) = struct.unpack_from(">H", code, at)
        return _Machine.push, (code[at + 2 : at + 2 + size].decode("cp1252"),), 2 + size
    if aux not in _DEFAULTS:
        raise NotImplementedError(f"a constant of {aux}")
    (value,) = struct.unpack_from(">f" if aux is Auxcode.TYPE_FLOAT else ">i", code, at)
    if aux is Auxcode.TYPE_OBJECT:
        return (_Machine.push_self, (), 4) if value == 0 else (_Machine.push, (INVALID_ID,), 4)
    return _Machine.push, (value,), 4


def _decode(code, address):
    """The instruction's method, its arguments, and the size of its operands."""
    op, aux, at = Opcode(code[address]), Auxcode(code[address + 1]), address + 2

    def slots(layout):
        return tuple(size // 4 for size in struct.unpack_from(layout, code, at))

    def destination():
        return address + struct.unpack_from(">i", code, at)[0]

    copies = {
        Opcode.ASSIGNMENT: _Machine.store,
        Opcode.ASSIGNMENT_BASE: _Machine.store_global,
        Opcode.RUNSTACK_COPY: _Machine.load,
        Opcode.RUNSTACK_COPY_BASE: _Machine.load_global,
    }
    bare = {
        Opcode.RET: _Machine.return_,
        Opcode.SAVE_BASE_POINTER: _Machine.save_base,
        Opcode.RESTORE_BASE_POINTER: _Machine.restore_base,
        Opcode.NO_OPERATION: _Machine.nothing,
    }
    match op:
        case _ if op in copies:
            return copies[op], slots(">iH"), 6
        case _ if op in bare:
            return bare[op], (), 0
        case _ if op in _UNARY:
            return _Machine.unary, (_UNARY[op],), 0
        case Opcode.EQUAL | Opcode.NOT_EQUAL if aux is Auxcode.TYPETYPE_STRUCT_STRUCT:
            return _Machine.compare_structs, (_BINARY[op], *slots(">H")), 2
        case _ if op in _BINARY and aux in _VECTOR_SLOTS:
            return _Machine.vector, (_BINARY[op], *_VECTOR_SLOTS[aux]), 0
        case _ if op in _BINARY:
            return _Machine.binary, (_BINARY[op],), 0
        case Opcode.RUNSTACK_ADD:
            return _Machine.push, (_DEFAULTS.get(aux),), 0
        case Opcode.CONSTANT:
            return _decode_constant(code, at, aux)
        case Opcode.EXECUTE_COMMAND:
            return _Machine.routine, (routines()[struct.unpack_from(">H", code, at)[0]],), 3
        case Opcode.MODIFY_STACK_POINTER:
            return _Machine.drop, slots(">i"), 4
        case Opcode.JMP | Opcode.JSR:
            return _Machine.jump if op is Opcode.JMP else _Machine.call, (destination(),), 4
        case Opcode.JZ | Opcode.JNZ:
            return _Machine.jump_if, (destination(), op is Opcode.JNZ), 4
        case Opcode.DE_STRUCT:
            return _Machine.keep_field, slots(">HHH"), 6
        case Opcode.INCREMENT | Opcode.DECREMENT | Opcode.INCREMENT_BASE | Opcode.DECREMENT_BASE:
            step = 1 if op.name.startswith("INCREMENT") else -1
            return _Machine.add_to, (*slots(">i"), step, op.name.endswith("BASE")), 4
        case Opcode.STORE_STATE:
            return _Machine.capture, (address + _CLOSURE_OFFSET, *slots(">ii")), 8
    raise NotImplementedError(op)


@functools.cache
def load(code):
    """The closure that runs a compiled script from its start."""
    program, address = {}, _FIRST_INSTRUCTION
    while address < len(code):
        method, arguments, size = _decode(code, address)
        program[address] = (method, arguments, address + 2 + size)
        address += 2 + size
    return Closure(program)


def run(closure, engine, self_id, budget):
    """Runs to the end. `engine.call(function, arguments)` answers for each routine."""
    machine, program = _Machine(closure, engine, self_id), closure.program
    while machine.address is not None:
        budget.left -= 1
        if budget.left < 0:
            raise TooManyInstructions
        method, arguments, machine.address = program[machine.address]
        method(machine, *arguments)
