// Runs on the audio thread: hands the microphone over as 16-bit samples, 512 at a time.

registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Int16Array(512);
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
