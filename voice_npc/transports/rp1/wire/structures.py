"""The structures that several messages share."""

from voice_npc.transports.rp1.wire.layout import (
    F64,
    I16,
    I64,
    U8,
    U16,
    U32,
    U48,
    U64,
    Array,
    Binary,
    Layout,
    Repeating,
    Text,
    wide_text,
)

USER_CLASS, PERSONA_CLASS, CELESTIAL_CLASS = 50, 51, 71
ANY_DOOR, RESUME_DOOR = 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFD
GUEST_CONTACT = "guest@rp1.com"
TRUST_DOOR, GRANTED_DOOR = 6, 7
STILL_IN_WORLD = 3200

TOKEN = Text(64)
_PACKED = Layout(4, dwV=(0, U32))
_VECTOR = Layout(24, dX=(0, F64), dY=(8, F64), dZ=(16, F64))

POSITION = Layout(
    32, pParent=(0, Layout(8, twObjectIx=(0, U48), wClass=(6, U16))), pRelative=(8, Layout(24, vPosition=(0, _VECTOR)))
)
NAME = Layout(80, wsForename=(0, wide_text(19)), wsSurname=(38, wide_text(19)), dwSequence=(76, U32))
_STATE = Layout(
    88,
    bControl=(0, U8),
    bVolume=(1, U8),
    wFlag=(2, U16),
    bSerial_A=(4, U8),
    bSerial_B=(5, U8),
    wOrder=(6, U16),
    bCoordSys=(15, U8),
    pPosition_Head=(16, POSITION),
    pRotation_Head=(48, _PACKED),
    pRotation_Body=(52, _PACKED),
    pPosition_Hand_Left=(56, _PACKED),
    pRotation_Hand_Left=(60, _PACKED),
    pPosition_Hand_Right=(64, _PACKED),
    pRotation_Hand_Right=(68, _PACKED),
    bHand_Left=(72, Binary(6)),
    bHand_Right=(78, Binary(6)),
    bFace=(84, Binary(4)),
)
STATE = Repeating(_STATE)
FINGERPRINT = Layout(
    32,
    bBrowser_Brand=(0, U8),
    asBrowser_Version=(2, Array(I16, 4)),
    bSystem_Brand=(10, U8),
    bSystem_Product=(11, U8),
    bSystem_Type=(12, U8),
    asSystem_Version=(14, Array(I16, 2)),
    wScreen_Pixel_Width=(18, U16),
    wScreen_Pixel_Height=(20, U16),
    wScreen_Pixel_Depth=(22, U16),
    dwHash_Fonts=(24, U32),
    dwHash_Plugins=(28, U32),
)
DOOR = Layout(
    120,
    twSecureDoorTypeIx=(0, U64),
    twSecureLockTypeIx=(8, U64),
    twSecureDoorIx=(16, U64),
    twObjectIx=(24, U64),
    tmAcquire=(32, I64),
    tmExpire=(40, I64),
    bLimit_Set=(48, U8),
    bCount_Set=(49, U8),
    bLimit_Unlock=(50, U8),
    bCount_Unlock=(51, U8),
    dwResult=(52, U32),
    acToken64U=(56, TOKEN),
)
RECORDS = {
    USER_CLASS: Layout(
        40,
        bGuest=(3, U8),
        wCount_RPersona=(4, U16),
        twRPersonaIx_Default=(8, U64),
        twRPersonaIx_Active=(16, U64),
        twSessionIz=(24, U64),
        tmAbandoned=(32, I64),
    ),
    PERSONA_CLASS: Layout(
        144,
        bSerial_A=(4, U8),
        bSerial_B=(5, U8),
        bPaused=(6, U8),
        bGuest=(7, U8),
        pName=(8, NAME),
        twRZoneIx=(88, U64),
        qwMapIx_Home=(96, U64),
        pPosition=(104, POSITION),
    ),
}
PARTIAL_RECORD_BYTES = {USER_CLASS: 16, PERSONA_CLASS: 96}


def shown_name(forename: str, surname: str, sequence: int) -> str:
    return ".".join(str(part) for part in (forename, surname, sequence) if part)
