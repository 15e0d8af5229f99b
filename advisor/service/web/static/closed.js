// Stands in for any page until the password has been given.

import { logIn } from "./requests.js";

await logIn("These pages are closed.", { mayCancel: false });
location.reload();
