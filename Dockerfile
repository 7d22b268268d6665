# The arena, on port 7860. This image has never been built. See docs/sight.md.
FROM python:3.12-slim

RUN useradd --create-home --uid 1000 player
USER player
WORKDIR /home/player/voice-npc
ENV PATH=/home/player/.local/bin:$PATH

COPY --chown=player pyproject.toml constraints.txt README.md LICENSE ./
COPY --chown=player voice_npc voice_npc
RUN pip install --no-cache-dir --user -c constraints.txt . && mkdir -p /home/player/.cache

EXPOSE 7860
ENTRYPOINT ["voice-npc", "arena", "--host", "0.0.0.0", "--port", "7860"]
