#include <stddef.h>

#include <backstep/client.h>

/* A client without a game is refused, with a reason. */
int main(void) {
  const BackstepClientOptions options = {.size = sizeof options};
  BackstepClient* client = NULL;
  const BackstepResult result = backstep_client_create(NULL, &options, &client);
  return result != BACKSTEP_OK && *backstep_client_message() != '\0' ? 0 : 1;
}
