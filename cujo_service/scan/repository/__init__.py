"""A repository as the trusted side reads it: git, trees and policy files. None of it is run."""
