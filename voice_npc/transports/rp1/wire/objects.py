"""Subscribed objects: their snapshots (RECOVER), their changes (REFRESH), and the store that both feed."""

from voice_npc.transports.rp1.wire import Fields, MalformedPacket
from voice_npc.transports.rp1.wire.layout import I32, I64, U8, U16, U32, U48, U64, Layout, Reader
from voice_npc.transports.rp1.wire.structures import PARTIAL_RECORD_BYTES, RECORDS

SNAPSHOT_BEGINS, SNAPSHOT_COMPLETE = 0x01, 0x02
PARTIAL_RECORD, FULL_RECORD = 0x10, 0x20
MAX_OBJECTS = 4096
_CHILD_ADDED, _CHILD_REMOVED, _CHILD_ZEROED, _HAS_ADDENDUM, _ALSO_PARTIAL = 0x01, 0x02, 0x04, 0x08, 0x10

_MARKER = b"~~NO COMPRESS~~\0"
_BANK = Layout(16, twObjectIx=(0, U48), wClass=(6, U16), bFlags=(11, U8), wClass_Child=(12, U16), size=(14, U16))
_CHILDREN = Layout(8, twChildIx=(0, U48), count=(6, U16))
_OBJECT = Layout(
    24,
    twParentIx=(0, U48),
    wClass_Parent=(6, U16),
    twObjectIx=(8, U48),
    wClass=(14, U16),
    twEventIz=(16, U48),
    wFlags=(22, U16),
)
_REFRESH = Layout(24, count=(0, U16), size=(2, U16), dwResult=(4, U32), tmBase=(8, I64), evNext=(16, U64))
_EVENT = Layout(
    24,
    twObjectIx=(0, U48),
    wClass=(6, U16),
    twEventIz=(8, U64),
    wEventTypeIx=(16, U16),
    size=(18, U16),
    txStamp=(20, I32),
)
_CHANGE = Layout(16, bFlags=(0, U8), wClass_Target=(6, U16), twChildIx=(8, U48), wClass_Child=(14, U16))


def _read_marker(reader: Reader) -> None:
    if reader.take(len(_MARKER)) != _MARKER:
        raise MalformedPacket("it is compressed, or lacks its marker")


def _record_bytes(head: Fields) -> int:
    return RECORDS[head["wClass"]].size if head["wFlags"] & FULL_RECORD else PARTIAL_RECORD_BYTES[head["wClass"]]


def _counted(parts: list[bytes]) -> bytes:
    return U16.pack(len(parts)) + U16.pack(sum(map(len, parts))) + b"".join(parts)


class RecoverBody:
    def write(self, fields: Fields) -> bytes:
        return _MARKER + _counted([self._write_bank(bank) for bank in fields["banks"]])

    def _write_bank(self, bank: Fields) -> bytes:
        body = _CHILDREN.pack({**bank, "count": len(bank["objects"])}) if bank["wClass_Child"] else b""
        for item in bank["objects"]:
            body += _OBJECT.pack(item) + RECORDS[item["wClass"]].pack(item["record"])[: _record_bytes(item)]
        return _BANK.pack({**bank, "size": len(body)}) + body

    def read(self, reader: Reader) -> Fields:
        _read_marker(reader)
        count, banks = reader.read(U16), Reader(reader.take(reader.read(U16)))
        return {"banks": [self._read_bank(banks) for _ in range(count)]}

    def _read_bank(self, reader: Reader) -> Fields:
        bank: Fields = {**reader.read(_BANK), "objects": []}
        body = Reader(reader.take(bank.pop("size")))
        if (bank["wClass_Child"] or bank["wClass"]) not in RECORDS:
            return bank
        bank.update(body.read(_CHILDREN) if bank["wClass_Child"] else {})
        for _ in range(bank.pop("count", 1)):
            head = body.read(_OBJECT)
            if head["wClass"] not in RECORDS:
                raise MalformedPacket(f"a bank holds an object of class {head['wClass']}")
            bank["objects"].append({**head, "record": RECORDS[head["wClass"]].unpack(body.take(_record_bytes(head)))})
        return bank


def _write_patches(patches: list[Fields]) -> bytes:
    return _counted([U16.pack(patch["wOffset"]) + U16.pack(len(patch["xor"])) + patch["xor"] for patch in patches])


def _read_patches(reader: Reader) -> list[Fields]:
    count, body = reader.read(U16), Reader(reader.take(reader.read(U16)))
    return [{"wOffset": body.read(U16), "xor": body.take(body.read(U16))} for _ in range(count)]


class RefreshBody:
    def write(self, fields: Fields) -> bytes:
        events = b"".join(map(self._write_event, fields["events"]))
        return _MARKER + _REFRESH.pack({**fields, "count": len(fields["events"]), "size": len(events)}) + events

    def _write_event(self, event: Fields) -> bytes:
        body = _CHANGE.pack(event) + _write_patches(event["patches"])
        if event["wClass_Child"]:
            body += _write_patches(event["child_patches"])
        if event["bFlags"] & _HAS_ADDENDUM:
            body += U16.pack(len(event["addendum"])) + event["addendum"]
        return _EVENT.pack({**event, "size": len(body)}) + body

    def read(self, reader: Reader) -> Fields:
        _read_marker(reader)
        head = reader.read(_REFRESH)
        count, events = head.pop("count"), Reader(reader.take(head.pop("size")))
        return {**head, "events": [self._read_event(events) for _ in range(count)]}

    def _read_event(self, reader: Reader) -> Fields:
        event: Fields = reader.read(_EVENT)
        body = Reader(reader.take(event.pop("size")))
        event.update(body.read(_CHANGE), patches=_read_patches(body))
        if event["wClass_Child"]:
            event["child_patches"] = _read_patches(body)
        if event["bFlags"] & _HAS_ADDENDUM:
            event["addendum"] = body.take(body.read(U16))
        return event


_Key = tuple[int, int]  # class, index


class ObjectStore:
    """The records that a client holds, as bytes, since changes arrive as XOR patches."""

    def __init__(self) -> None:
        self._records: dict[_Key, bytearray] = {}
        self._children: dict[_Key, list[_Key]] = {}
        self._complete: set[_Key] = set()

    def is_complete(self, object_class: int, index: int) -> bool:
        return (object_class, index) in self._complete

    def record(self, object_class: int, index: int) -> Fields | None:
        data = self._records.get((object_class, index))
        return None if data is None else RECORDS[object_class].unpack(bytes(data))

    def children(self, object_class: int, index: int) -> list[int]:
        return [child for _, child in self._children.get((object_class, index), [])]

    def recover(self, fields: Fields) -> None:
        for bank in fields["banks"]:
            if len(self._records) + len(self._children) > MAX_OBJECTS:
                raise MalformedPacket("it holds far more objects than were subscribed to")
            parent = bank["wClass"], bank["twObjectIx"]
            if bank["bFlags"] & SNAPSHOT_BEGINS or parent not in self._children:
                self._children[parent] = []
                self._complete.discard(parent)
            for item in bank["objects"]:
                key = item["wClass"], item["twObjectIx"]
                size = _record_bytes(item)
                self._records.setdefault(key, bytearray())[:size] = RECORDS[key[0]].pack(item["record"])[:size]
                if bank["wClass_Child"] and key not in self._children[parent]:
                    self._children[parent].append(key)
            if bank["bFlags"] & SNAPSHOT_COMPLETE:
                self._complete.add(parent)

    def refresh(self, fields: Fields) -> None:
        for event in fields["events"]:
            key, flags = (event["wClass_Target"], event["twObjectIx"]), event["bFlags"]
            record = self._records.get(key)
            if record is None or (len(record) < RECORDS[key[0]].size and not flags & _ALSO_PARTIAL):
                continue
            _patch(record, event["patches"])
            if event["wClass_Child"] in RECORDS and len(self._records) <= MAX_OBJECTS:
                self._change_child(self._children.setdefault(key, []), event)

    def _change_child(self, siblings: list[_Key], event: Fields) -> None:
        child, flags = (event["wClass_Child"], event["twChildIx"]), event["bFlags"]
        if flags & (_CHILD_ADDED | _CHILD_ZEROED):
            self._records[child] = bytearray(PARTIAL_RECORD_BYTES[child[0]])
        if flags & _CHILD_ADDED and child not in siblings:
            siblings.append(child)
        _patch(self._records.get(child, bytearray()), event["child_patches"])
        if flags & _CHILD_REMOVED and child in siblings:
            siblings.remove(child)
            self._records.pop(child, None)


def _patch(record: bytearray, patches: list[Fields]) -> None:
    for patch in patches:
        for offset, bits in zip(range(patch["wOffset"], len(record)), patch["xor"], strict=False):
            record[offset] ^= bits
