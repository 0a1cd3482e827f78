FROM backstep-server
COPY game.so /game/
ENV BACKSTEP_GAME=/game/game.so BACKSTEP_GAME_DATA=/game
