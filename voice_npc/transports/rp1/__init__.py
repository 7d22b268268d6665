"""An avatar in the RP1 metaverse, or in a local world that speaks its protocol."""
