"""What runs in a box. It has the standard library only, and `CI_JAVA` names its folder there."""
